"""Inference on a chain that is given by its whole table."""

from functools import cached_property

import numpy as np

from ..kernels.arrays import END, START, Floats, Integers
from ..kernels.sampling import guided_walks
from ..kernels.sparse import Edges
from ..kernels.wide import wide_logs, widened
from . import backward, forward, viterbi
from .edges import edges_of
from .evidence import AnyEvidence, log_table
from .logspace import LogLinks, LogSpace


class Dense:
    """`Sparse` has the same methods. Those that give a row for each step take a lone sequence."""

    def __init__(self, links: Floats) -> None:
        self._links = links

    @cached_property
    def log_links(self) -> LogLinks:
        return LogLinks.of(self._links)

    @cached_property
    def edges(self) -> Edges:
        """Each state's, and then the start's. They and `end` are wide numbers."""
        return edges_of(self._links[: START + 1, : len(self._links) - 2])

    @cached_property
    def log_sources(self) -> Edges:
        """The edges into each state, with logs for weights."""
        sources = edges_of(self._links[:START, : len(self._links) - 2].T)
        return sources._replace(weights=wide_logs(sources.weights))

    @property
    def end(self) -> Floats:
        return widened(self._links[END, : len(self._links) - 2])

    def log_likelihoods(self, evidence: AnyEvidence) -> Floats:
        return forward.log_likelihoods(self._links, evidence)

    def beliefs(self, evidence: AnyEvidence) -> Floats:
        return forward.beliefs(self._links, evidence.whole())

    def posteriors(self, evidence: AnyEvidence) -> Floats:
        return backward.posteriors(self._links, evidence.whole())

    def expect(self, evidence: AnyEvidence) -> backward.Expectation:
        return backward.expect(self._links, evidence)

    def decode(self, evidence: AnyEvidence) -> tuple[Integers, Floats]:
        path, scores = viterbi.decode(self._links, self._log_table, evidence)
        if len(scores) and scores.min() == -np.inf:
            raise LogSpace(self.log_links, evidence).refusal(int(scores.argmin()))
        return path, scores

    def sample_paths(self, evidence: AnyEvidence, uniforms: Floats) -> Integers:
        space = LogSpace(self.log_links, evidence)
        if self.log_likelihoods(evidence)[0] == -np.inf:
            raise space.refusal(0)
        return guided_walks(self._log_table, space.backward(0).filtered[::-1].copy(), uniforms)

    def owned(self, path: Integers) -> Integers:
        return path

    @cached_property
    def _log_table(self) -> Floats:
        return log_table(self._links)
