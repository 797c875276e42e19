"""SQUAREM (Varadhan and Roland, 2008): leap along the curve that two EM steps trace, and keep the leap if it climbs."""

import math

import numpy as np

from ..kernels.arrays import Floats
from ..model import HMM
from ..parts import dot
from .em import Point, Problem


class Squarem:
    """A step for `Run`. It leaps in the coordinates that the parts offer, where any leap lands on a valid model."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._reach = problem, 4.0

    def __call__(self, point: Point, last: bool) -> Point:
        problem = self._problem
        first = problem.step(point, False)
        second = problem.maximise(first)
        with np.errstate(under="ignore"):
            origin, middle = _coordinates(point.model), _coordinates(first.model)
            change = middle - origin
            bend = _coordinates(second) - middle - change
            length = min(math.sqrt(dot(change, change) / max(dot(bend, bend), 1e-290)), self._reach)
            leap = self._at(second, origin + 2 * length * change + length * length * bend) if length > 1 else None
        if leap is not None:
            landed = problem.step(problem.evaluate(leap), False)
            if landed.objective >= first.objective:
                self._reach *= 4 if length == self._reach else 1
                return landed
            self._reach = max(length / 4, 2.0)
        return problem.evaluate(second)

    def _at(self, model: HMM, coordinates: Floats) -> HMM:
        parts = {}
        for name, part in model._parts.items():
            shape = part.coordinates().shape
            own, coordinates = coordinates[: math.prod(shape)], coordinates[math.prod(shape) :]
            parts[name] = part.at(own.reshape(shape))
        return self._problem.changed(model, parts)


def _coordinates(model: HMM) -> Floats:
    return np.concatenate([part.coordinates() for part in model._parts.values()], axis=None)
