"""SQUAREM (Varadhan and Roland, 2008): leap along the curve that two EM steps trace, and keep the leap if it climbs."""

import math

import numpy as np

from .em import Point, Problem


class Squarem:
    """A step for `Run`. It leaps in square roots of probabilities, so that any leap squares back into a valid model."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._reach = problem, 4.0

    def __call__(self, point: Point, last: bool) -> Point:
        problem = self._problem
        first = problem.step(point, False)
        second = problem.maximise(first)
        with np.errstate(under="ignore"):
            origin, middle = np.sqrt(point.model._table), np.sqrt(first.model._table)
            change = middle - origin
            bend = np.sqrt(second._table) - middle - change
            ratio = np.einsum("ij,ij", change, change) / max(np.einsum("ij,ij", bend, bend), 1e-290)
            length = min(math.sqrt(ratio), self._reach)
            leap = np.square(origin + 2 * length * change + length * length * bend)
        if length > 1:
            landed = problem.step(problem.evaluate(problem.normalise(second, leap)), False)
            if landed.objective >= first.objective:
                self._reach *= 4 if length == self._reach else 1
                return landed
            self._reach = max(length / 4, 2.0)
        return problem.evaluate(second)
