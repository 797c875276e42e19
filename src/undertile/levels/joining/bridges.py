"""Joins between junctions that agree in shape but not in art. Each goes by way of two mended columns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..columns.approved import Approved
from ..columns.catalogue import EMPTY, Catalogue
from ..columns.forbidden import forbidden
from ..drawing.graph import Graph, Joins
from ..drawing.kernels import ROUGH, Affinity
from ..drawing.states import RARE, States
from .seams import Palette, mend

MOST_TILES, MOST_TRIES = 256, 6000


class Bridges(NamedTuple):
    catalogue: Catalogue
    joins: Joins
    columns: Ints
    """For each join, the columns that stand in for its left and its right."""

    @classmethod
    def among(cls, approved: Approved, catalogue: Catalogue, states: States, affinity: Affinity) -> Bridges:
        structure, joins = approved.structure, _wanted(approved, catalogue, states, affinity)
        fours = states.columns[np.column_stack([joins.lefts - 1, joins.lefts, joins.rights, joins.rights + 1])]
        faces, palette = structure.faces(catalogue, slice(None)), _palette(approved, catalogue)
        mended, pairs = mend(palette, faces, _kinds(catalogue), fours)
        columns = catalogue.columns[fours[mended, 1:3]]
        columns[:, :, catalogue.tile_planes] = structure.symbols[pairs[mended]]
        catalogue, numbers = catalogue.with_columns(columns.reshape(-1, *columns.shape[2:]))
        fours, joins, touching = fours[mended], joins.only(mended), structure.touching(catalogue)
        fours[:, 1:3] = numbers.reshape(-1, 2)
        # The layers were mended one by one, and must also make a picture that has been seen.
        good = np.asarray(touching.fit(fours[:, :-1], fours[:, 1:]).all(axis=1))
        for where, width, _ in forbidden(catalogue, numbers):
            good &= ~where.reshape(-1, 2).any(axis=1) if width == 1 else True
        return cls(catalogue, joins.only(good), fours[good, 1:3])

    def built(self, graph: Graph) -> Graph:
        """A graph that has these joins as plain edges, with each now a way round its two ends, by two new states."""
        size, states = len(graph.states.columns), graph.states
        edges, keys = graph.sources * size + graph.targets, self.joins.lefts * size + self.joins.rights
        places, bridged = np.argsort(edges), np.isin(edges, keys)
        lefts, rights, _ = self.joins

        def weights(sources: Ints, targets: Ints) -> Floats:
            found = places[np.searchsorted(edges, sources * size + targets, sorter=places).clip(max=len(edges) - 1)]
            return np.where(edges[found] == sources * size + targets, graph.weights[found], 0)

        own = States._make(field[np.column_stack([lefts, rights]).ravel()] for field in states)
        own.columns[:], own.onward[1::2] = self.columns.ravel(), False
        own.leaving[:] = own.entering[:] = own.opens[:] = own.finishes[:] = 0
        firsts, ways = size + 2 * np.arange(len(lefts)), weights(lefts - 1, lefts) * weights(lefts, rights)
        sources, targets = (
            np.concatenate([lefts - 1, firsts, firsts + 1]),
            np.concatenate([firsts, firsts + 1, rights + 1]),
        )
        more = np.concatenate([ways, np.ones(2 * len(firsts))])
        graph = graph.only(~bridged)._replace(states=States.joined([states, own]))
        return graph.with_edges(sources[more > 0], targets[more > 0], more[more > 0])


def _wanted(approved: Approved, catalogue: Catalogue, states: States, affinity: Affinity) -> Joins:
    """Some smooth joins between two levels whose columns do not fit. Each has a column to either side."""
    touching, steps = approved.structure.touching(catalogue), states.onward & states.usable & np.roll(states.usable, -1)
    free = states._replace(leaving=states.leaving * np.roll(steps, 1), entering=states.entering * steps)
    free = free._replace(usable=states.usable & ~states.vouched)
    joins = Joins.among(free, touching._replace(faces=touching.faces[:, :0]), affinity._replace(same_level=0.0))
    kin = affinity.kinship[states.section[joins.lefts], states.section[joins.rights]] == 1
    joins = joins.only(kin & (joins.weights > ROUGH / RARE))
    joins = joins.only(~touching.fit(states.columns[joins.lefts], states.columns[joins.rights]))
    return joins.only(np.random.default_rng(0).permutation(len(joins.lefts))[:MOST_TRIES])


def _palette(approved: Approved, catalogue: Catalogue) -> Palette:
    """A tile may give way to one of its layer that does the same. What has a tag or a shape, or needs a prop, stays."""
    structure, symbols = approved.structure, approved.structure.symbols
    faces = structure.faces(catalogue, approved.columns)
    tiles = [catalogue.symbols[symbol] for symbol in symbols.tolist()]
    roles, counts = catalogue.symbol_roles[symbols], np.bincount(faces.ravel(), minlength=len(symbols))
    tagged = catalogue.named(name for names in catalogue.game.tags.values() for name in names)[symbols]
    free = (
        ~tagged & ~structure.propped[: len(symbols)] & [(t.layer, t.tile) not in catalogue.tile_shapes for t in tiles]
    )
    choices: Ints = np.full((faces.shape[1], len(symbols), MOST_TILES), -1, np.int16)
    for layer, table in enumerate(choices):
        own = np.union1d(faces[:, layer], [EMPTY])
        own = own[np.argsort(-counts[own], kind="stable")]
        for face in own.tolist():
            others = own[(roles[own] == roles[face]) & free[own] & free[face] & (own != face)][: MOST_TILES - 1]
            table[face, : len(others) + 1] = face, *others
    uses = np.zeros(len(symbols), np.int64)
    np.bitwise_or.at(
        uses, faces.ravel(), np.broadcast_to(_kinds(catalogue)[approved.columns, None], faces.shape).ravel()
    )
    return Palette(*structure.neighbours, choices, uses, 1 + np.log(counts.max() / np.maximum(counts, 1)))


def _kinds(catalogue: Catalogue) -> Ints:
    """A bit for each cell of each column, which says what it does and what the cell below does."""
    cells = catalogue.outlines.astype(np.int64)
    pairs = cells << 16 | np.pad(cells, ((0, 0), (1, 0)), "edge")[:, :-1]
    return np.asarray(1 << np.unique(pairs, return_inverse=True)[1].reshape(cells.shape) % 63)
