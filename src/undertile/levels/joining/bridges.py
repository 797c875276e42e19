"""Joins between junctions that agree in shape but not in art. Each goes by way of two mended columns."""

import numpy as np

from ..arrays import Floats, Ints
from ..columns.approved import Approved
from ..columns.catalogue import EMPTY, Catalogue
from ..columns.forbidden import forbidden
from ..drawing.graph import Graph
from ..drawing.partners import SMOOTH, Affinity, Joins
from ..drawing.states import States
from .seams import Palette, mend

MOST_TILES, MOST_TRIES = 256, 8000


def mended_graph(approved: Approved, catalogue: Catalogue, states: States, affinity: Affinity, cap: int) -> Graph:
    touching = approved.structure.touching(catalogue)
    fitting = Joins.among(states, touching, affinity)
    # No join can come directly after a bridge. Two in a row could leave a sliver, where the first makes a new edge.
    (before, right), left = states.outlines[fitting.rights, :2].T, states.outlines[fitting.lefts, 1]
    sharp = ((left ^ right) & ~(before ^ right) != 0) & (fitting.weights > SMOOTH)

    shaped = Joins.among(states, touching._replace(faces=touching.faces[:, :0]), affinity._replace(same_level=0.0))
    kin = affinity.kinship[states.section[shaped.lefts], states.section[shaped.rights]] == 1
    shaped = shaped.only(kin & (shaped.weights > SMOOTH))
    shaped = shaped.only(np.random.default_rng(0).permutation(len(shaped.lefts))[:MOST_TRIES])
    wanted = shaped.only(~touching.fit(*states.columns[np.array(shaped[:2])])).plus(fitting.only(sharp))

    steps = states.onward & states.usable & np.roll(states.usable, -1)
    has_room = steps[wanted.lefts - 1] & steps[wanted.rights]
    wanted = wanted.only(has_room & ~states.vouched[wanted.lefts] & ~states.vouched[wanted.rights])
    catalogue, bridges, columns = _mended(approved, catalogue, states, wanted)
    graph = Graph.of(approved, catalogue, states, affinity, fitting.only(~sharp).plus(bridges), cap)
    return _bridged(graph, bridges, columns)


def _mended(approved: Approved, catalogue: Catalogue, states: States, joins: Joins) -> tuple[Catalogue, Joins, Ints]:
    """The joins that can be mended, and for each the columns that stand in for its left and its right."""
    structure, palette = approved.structure, _palette(approved, catalogue)
    fours = states.columns[np.column_stack([joins.lefts - 1, joins.lefts, joins.rights, joins.rights + 1])]
    mended, pairs = mend(palette, structure.faces(catalogue, slice(None)), _kinds(catalogue), fours)
    fours, joins = fours[mended], joins.only(mended)
    columns = catalogue.columns[fours[:, 1:3]]
    columns[:, :, catalogue.tile_planes] = structure.symbols[pairs[mended]]
    catalogue, numbers = catalogue.with_columns(columns.reshape(-1, *columns.shape[2:]))
    fours[:, 1:3] = numbers.reshape(-1, 2)
    # The layers were mended one by one, and must also make a picture that has been seen.
    good = np.asarray(structure.touching(catalogue).fit(fours[:, :-1], fours[:, 1:]).all(axis=1))
    for where, width, _ in forbidden(catalogue, numbers):
        good &= ~where.reshape(-1, 2).any(axis=1) if width == 1 else True
    return catalogue, joins.only(good), fours[good, 1:3]


def _bridged(graph: Graph, joins: Joins, columns: Ints) -> Graph:
    """Each of these joins, which were balanced as plain edges, becomes two states and goes round its own two ends."""
    size, (lefts, rights, _) = len(graph.states.columns), joins
    edges = graph.sources * size + graph.targets
    order = np.argsort(edges)

    def weights(sources: Ints, targets: Ints) -> Floats:
        places = order[np.searchsorted(edges, sources * size + targets, sorter=order).clip(max=len(edges) - 1)]
        return np.where(edges[places] == sources * size + targets, graph.weights[places], 0)

    own = States._make(field[np.column_stack([lefts, rights]).ravel()] for field in graph.states)
    own.columns[:], own.onward[1::2] = columns.ravel(), False
    own.leaving[:] = own.entering[:] = own.opens[:] = own.finishes[:] = 0
    firsts = size + 2 * np.arange(len(lefts))
    sources, targets = np.concatenate([lefts - 1, firsts, firsts + 1]), np.concatenate([firsts, firsts + 1, rights + 1])
    chances = np.append(weights(lefts - 1, lefts) * weights(lefts, rights), np.ones(2 * len(lefts)))
    graph = graph.only(~np.isin(edges, lefts * size + rights))._replace(states=States.joined([graph.states, own]))
    return graph.with_edges(sources[chances > 0], targets[chances > 0], chances[chances > 0])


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
