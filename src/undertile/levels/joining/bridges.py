"""Joins between junctions that agree in shape but not in art. Each goes by way of some mended columns."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..columns.approved import Approved
from ..columns.catalogue import EMPTY, Catalogue
from ..columns.forbidden import forbidden
from ..columns.structure import ordinary
from ..drawing.graph import Graph
from ..drawing.partners import SMOOTH, Affinity, Joins
from ..drawing.states import States
from .scenery import Figures
from .seams import Palette, mend

MOST_TILES, MOST_TRIES = 256, 6000


class Bridges(NamedTuple):
    """A join's bridge stands in for some states up to its left, and some from its right on."""

    joins: Joins
    lengths: Ints
    states: Ints
    columns: Ints
    """These two have an entry for each column of each bridge."""

    def plus(self, others: "Bridges") -> "Bridges":
        return Bridges(self.joins.plus(others.joins), *map(np.append, self[1:], others[1:]))


def mended_graph(
    approved: Approved, catalogue: Catalogue, states: States, affinity: Affinity, backdrops: Flags, cap: int
) -> Graph:
    touching = approved.structure.touching(catalogue)
    fitting = Joins.among(states, touching, affinity)
    palette, faces = _palette(approved, catalogue, states), approved.structure.faces(catalogue, slice(None))
    sharp = _sharp(fitting, states, faces, palette, approved.structure.scenery)

    in_backdrops = touching._replace(faces=np.ascontiguousarray(faces[:, backdrops].reshape(len(faces), -1)))
    shaped = Joins.among(states, in_backdrops, affinity._replace(same_level=affinity.new_join))
    shaped = shaped.only(shaped.weights > SMOOTH)
    shaped = shaped.only(np.random.default_rng(0).permutation(len(shaped.lefts))[:MOST_TRIES])
    wanted = shaped.only(~touching.fit(*states.columns[np.array(shaped[:2])])).plus(fitting.only(sharp))

    catalogue, bridges, failed = _mended(approved, catalogue, states, palette, wanted, None)
    figures = Figures.of(approved.structure, catalogue, states.columns)
    catalogue, cleared, _ = _mended(approved, catalogue, states, palette, failed, figures)
    bridges = bridges.plus(cleared)
    graph = Graph.of(approved, catalogue, states, affinity, fitting.only(~sharp).plus(bridges.joins), cap)
    return _bridged(graph, bridges)


def _sharp(joins: Joins, states: States, faces: Ints, palette: Palette, scenery: Flags) -> Flags:
    """Which joins need a bridge although they fit: the ground fits by a fluke, or gets a new edge.

    A second join directly after a new edge could leave a sliver, and none can follow a bridge.
    """
    (before, right), left = states.outlines[joins.rights, :2].T, states.outlines[joins.lefts, 1]
    ones, others = faces[states.columns[np.array(joins[:2])]]
    is_usual = (palette.beside[ones, others] | scenery[ones] | scenery[others]).all(axis=(1, 2))
    return np.asarray((((left ^ right) & ~(before ^ right) != 0) | ~is_usual) & (joins.weights > SMOOTH))


def _mended(
    approved: Approved, catalogue: Catalogue, states: States, palette: Palette, joins: Joins, figures: Figures | None
) -> tuple[Catalogue, Bridges, Joins]:
    """The bridges that can be made, and the joins that are left. Those `figures` that would be cut are left out."""
    structure, (lefts, rights, _), last = approved.structure, joins, len(states.columns) - 1
    back, on = (figures.reach(lefts, -1), figures.reach(rights, 1)) if figures else (0 * lefts, 0 * rights)
    steps = states.onward & states.usable & np.roll(states.usable & ~states.vouched, -1) & ~states.vouched
    breaks, firsts, stops = np.append(0, np.cumsum(~steps)), lefts - back - 1, rights + on + 1
    room = (firsts >= 0) & (breaks[firsts] == breaks[lefts]) & (breaks[rights] == breaks[stops.clip(max=last + 1)])
    (lefts, rights, _), back, on = (joins := joins.only(room)), back[room], on[room]
    if not room.any():
        return catalogue, Bridges(joins, lefts, lefts, lefts), joins

    # Each bridge's columns, with the one before and the one after.
    lengths = back + on + 4
    join, seams = np.repeat(np.arange(len(lengths)), lengths), lengths.cumsum() - lengths + back + 2
    places = np.arange(len(join)) - seams[join]
    path = np.where(places < 0, lefts[join] + 1, rights[join]) + places
    columns = catalogue.columns[states.columns[path]]
    own = catalogue.of_columns(columns)
    before = structure.faces(own, slice(None))
    cuts = np.where(places < 0, lefts[join], rights[join] - 1)
    faces = np.where(figures.across(path, cuts) if figures else False, EMPTY, before)
    good, pairs = mend(palette, faces, palette.kinds[path], seams[:, None] + np.arange(-2, 2))
    faces[seams[good, None] + [-1, 0]] = pairs[good]
    columns[:, catalogue.tile_planes] = structure.symbols[faces]

    # The layers were mended one by one, and must also make a picture that has been seen.
    own, each = catalogue.of_columns(columns), np.arange(len(join))
    bad = ~structure.touching(own).fit(each - 1, each) & (places > -2 - back[join])
    changed = (faces != before)[..., :-1] | (faces != before)[..., 1:]
    bad |= (changed & ~palette.above[faces[..., :-1], faces[..., 1:]]).any(axis=(1, 2))
    for where, width, _ in forbidden(own, each):
        bad |= where if width == 1 else False
    good &= np.bincount(join, bad, len(good)) == 0
    kept = good[join] & (places > -2 - back[join]) & (places <= on[join])
    catalogue, numbers = catalogue.with_columns(columns[kept])
    return catalogue, Bridges(joins.only(good), lengths[good] - 2, path[kept], numbers), joins.only(~good)


def _bridged(graph: Graph, bridges: Bridges) -> Graph:
    """Each of these joins, which were balanced as plain edges, becomes a row of states."""
    size, (lefts, rights, _), lasts = len(graph.states.columns), bridges.joins, bridges.lengths.cumsum() - 1
    edges, firsts = graph.sources * size + graph.targets, lasts + 1 - bridges.lengths
    order = np.argsort(edges)

    def weights(sources: Ints, targets: Ints) -> Floats:
        places = order[np.searchsorted(edges, sources * size + targets, sorter=order).clip(max=len(edges) - 1)]
        return np.where(edges[places] == sources * size + targets, graph.weights[places], 0)

    own = States._make(field[bridges.states] for field in graph.states)._replace(columns=bridges.columns)
    own.leaving[:] = own.entering[:] = own.opens[:] = own.finishes[:] = own.onward[lasts] = 0
    new, entries = size + np.arange(len(own.columns)), bridges.states[firsts] - 1
    sources, targets = np.append(entries, new), np.append(size + firsts, np.where(own.onward, new, bridges.states) + 1)
    chances = np.append(weights(entries, entries + 1) * weights(lefts, rights), np.ones(len(new)))
    graph = graph.only(~np.isin(edges, lefts * size + rights))._replace(states=States.joined([graph.states, own]))
    return graph.with_edges(sources[chances > 0], targets[chances > 0], chances[chances > 0]).tempered(1)


def _palette(approved: Approved, catalogue: Catalogue, states: States) -> Palette:
    """A tile may give way to one of its layer that does the same. What has a tag or a shape, or needs a prop, stays."""
    structure, symbols = approved.structure, approved.structure.symbols
    faces = structure.faces(catalogue, approved.columns)
    roles, counts = catalogue.symbol_roles[symbols], np.bincount(faces.ravel(), minlength=len(symbols))
    free = ordinary(catalogue)[symbols] & ~structure.propped[: len(symbols)]
    choices: Ints = np.full((faces.shape[1], len(symbols), MOST_TILES), -1, np.int16)
    for layer, table in enumerate(choices):
        own = np.union1d(faces[:, layer], [EMPTY])
        own = own[np.argsort(-counts[own], kind="stable")]
        for face in own.tolist():
            others = own[(roles[own] == roles[face]) & free[own] & free[face] & (own != face)][: MOST_TILES - 1]
            table[face, : len(others) + 1] = face, *others
    uses, kinds = np.zeros(len(symbols), np.int64), _kinds(catalogue, states)
    np.bitwise_or.at(uses, faces.ravel(), np.broadcast_to(kinds[: len(faces), None], faces.shape).ravel())
    return Palette(*structure.neighbours, choices, uses, kinds, 1 + np.log(counts.max() / np.maximum(counts, 1)))


def _kinds(catalogue: Catalogue, states: States) -> Ints:
    """A bit for each cell of each state, which says what it does, what the cell below does, and in which theme."""
    cells = catalogue.outlines.astype(np.int64)
    pairs = np.unique(cells << 16 | np.pad(cells, ((0, 0), (1, 0)), "edge")[:, :-1], return_inverse=True)[1]
    themes = np.unique(states.lasting, return_inverse=True)[1]
    return np.asarray(1 << (pairs.reshape(cells.shape)[states.columns] + (pairs.max() + 1) * themes[:, None]) % 63)
