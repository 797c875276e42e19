"""SQUAREM (Varadhan and Roland, 2008): leap along the curve that two EM steps trace, and keep the leap if it climbs."""

import numpy as np

from ..kernels.arrays import Floats
from ..kernels.reestimation import leap
from ..model import HMM
from .em import Point, Problem


class Squarem:
    """A step for `Run`. It leaps in the coordinates that the parts offer, where any leap lands on a valid model."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._reach = problem, 4.0

    def __call__(self, point: Point, last: bool) -> Point:
        problem = self._problem
        first = problem.step(point, False)
        second = problem.maximise(first)
        shapes = {name: part.coordinates() for name, part in second._parts.items()}
        origin, middle = ([part.coordinates() for part in each.model._parts.values()] for each in (point, first))
        length, target = leap(np.concatenate([*origin, *middle, *shapes.values()], axis=None), self._reach)
        if length > 1:
            landed = problem.step(problem.evaluate(self._at(second, target, shapes)), False)
            if landed.objective >= first.objective:
                self._reach *= 4 if length == self._reach else 1
                return landed
            self._reach = max(length / 4, 2.0)
        return problem.evaluate(second)

    def _at(self, model: HMM, coordinates: Floats, shapes: dict[str, Floats]) -> HMM:
        parts, first = model._parts.copy(), 0
        with np.errstate(under="ignore"):
            for name, like in shapes.items():
                parts[name] = parts[name].at(coordinates[first : first + like.size].reshape(like.shape))
                first += like.size
        return self._problem.changed(model, parts)
