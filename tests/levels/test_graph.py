"""The level graph, held to an enumeration of its walks."""

from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

import undertile as ut
from tests.levels.worlds import FLAT, PIT, WORLD, columns_of, level_of, pipe_levels, touching, walkable
from undertile.levels.direction import Direction
from undertile.levels.drawing.requests import ODDS, Request
from undertile.levels.drawing.walks import Trellis
from undertile.levels.game import Forbid, Levels
from undertile.levels.steering import Steering

ENEMY, STEP = "------EX", "------XX"


@pytest.fixture(scope="module")
def tiny():
    endings = [[ENEMY, FLAT, PIT, FLAT, FLAT], [STEP, FLAT, FLAT, ENEMY, FLAT], [FLAT, ENEMY, STEP, FLAT, FLAT]]
    levels = [[FLAT] * 3 + ending for ending in endings]
    return ut.fit_levels(list(map(level_of, levels)), game=WORLD, states=1)


@pytest.mark.parametrize("pins", [(), ((4, level_of([FLAT])),)])
@pytest.mark.parametrize("enemies", [0, 1])
def test_levels_come_as_often_as_the_sum_over_their_walks(tiny, pins, enemies):
    trellis = tiny.drawer.trellis(Request(8, Steering(tags=(("enemy", (enemies,)),)), pins))
    trellis = Trellis(trellis.graph.tempered(10), trellis.demands, 8)  # Many walks are then likely enough to count.
    graph, known = trellis.graph, len(tiny.approved.columns)
    looks = columns_of(graph.catalogue.decode(graph.states.columns, height=8))
    onward = {state: [] for state in range(len(looks))}
    for source, target, weight in zip(graph.sources, graph.targets, graph.weights, strict=True):
        onward[source].append((target, weight))
    walks, pinned = (
        {((), state): weight for state, weight in enumerate(graph.states.opens) if weight},
        graph.states.vouched,
    )
    for t in range(8):
        longer = Counter()
        for (columns, state), weight in walks.items():
            if pinned[state] == (bool(pins) and t == 4):
                weight *= ODDS ** (enemies * (looks[state] == ENEMY))
                for target, step in onward[state] if t < 7 else [(None, graph.states.finishes[state])]:
                    longer[(*columns, looks[state]), target] += weight * step
        walks = longer
    assert pinned[:known].sum() == 0

    unchecked = tiny.drawer.checks(graph, Request(8, Steering()), 0)._replace(cap=8, stale=1.0)
    unchecked = unchecked._replace(repeats=unchecked.repeats + 8)
    paths = trellis.draw(unchecked, [(0, i) for i in range(20_000)], lambda paths: [None] * len(paths))
    drawn = Counter(tuple(looks[state] for state in path) for path in paths.tolist())
    chances = {columns: weight / walks.total() for (columns, _), weight in walks.items() if weight}
    assert set(drawn) <= set(chances)
    assert sum(chance > 0.001 for chance in chances.values()) >= 3
    for columns, chance in chances.items():
        assert drawn[columns] == pytest.approx(20_000 * chance, abs=4.5 * (20_000 * chance) ** 0.5 + 2)


def test_every_edge_joins_tiles_that_have_touched_and_every_walk_can_be_finished(pipes):
    graph = pipes.drawer.graph
    pairs = np.unique(graph.states.columns[np.column_stack([graph.sources, graph.targets])], axis=0)
    assert touching([graph.catalogue.decode(pair, height=8) for pair in pairs]) <= touching(pipes.levels)
    assert all(walkable(columns_of(level)) for level in pipes.generate(100, 80, temperature=10))


def floating(level, tile):
    """The columns of a tile that are joined to none that rests on another."""
    grid, left, found = (
        level.grid(),
        {(x, y) for y, row in enumerate(level.rows()) for x, t in enumerate(row) if t == tile},
        set(),
    )
    while left:
        patch = [left.pop()]
        for x, y in patch:
            patch += (near := left & {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)})
            left -= near
        found |= {x for x, _ in patch} if all(grid[y + 1][x] in ("-", tile) for x, y in patch) else set()
    return found


def test_no_tree_is_cut_and_a_cut_one_is_rejected(style):
    tree = next(x for x in range(60) if "|" in columns_of(style.levels[4])[x])
    half = style.levels[4].crop(tree - 6, tree)
    levels = [
        *style.generate(60),
        *style.generate(10, pins={50: half}),
        *style.generate(10, sections=["treetops", "meadow", "ruins", "treetops"]),
    ]
    levels += [style.reroll(level, (first, first + 20)) for first, level in enumerate(levels[:30], 40)]
    assert sum("&" in "".join(level.rows()) for level in levels) > 40
    assert not any(floating(level, tile) for level in levels for tile in "&Tn")
    felled = ut.Level.from_rows([row.replace("|", "-") for row in style.levels[4].rows()])
    assert ((14, 19), True) in [(why.columns, "floats" in why.message) for why in style.judge(felled).reasons]


def test_sections_last_under_pins(style):
    piece = style.levels[7].crop(30, 33)
    for level in style.generate(10, 160, pins={80: piece}):
        assert min(len(list(run)) for _, run in groupby(style.explain(level).sections)) >= 14


def test_a_forbidden_change_is_not_rerolled_in(pipes):
    game = replace(WORLD, forbid=Forbid(changes=(("roofed", "flat"),)))
    both = level_of([*columns_of(pipe_levels(2)[1]), *columns_of(pipe_levels(1)[0])[3:]])
    style = ut.fit_levels([*pipe_levels(10), both], game=game, init=pipes)
    with pytest.raises(ut.UndertileError, match="no level can be made"):
        style.reroll(style.levels[1], (20, 90), sections=["flat"])


def test_ends_are_pinned_only_at_the_ends(style):
    source = style.levels[0]
    with pytest.raises(ut.UndertileError, match="pin it at `end:`"):
        style.generate(pins={60: source.crop(source.width - 20, source.width)})
    with pytest.raises(ut.UndertileError, match="pin it at `0:`"):
        style.generate(pins={60: source.crop(0, 20)})


def test_a_reroll_removes_a_second_start_in_a_level_that_was_not_learned(style):
    columns = columns_of(style.generate(1, 120, seed=5)[0])
    x, y = next((x, y) for x in range(50, 100) for y in range(5, 13) if columns[x][y] == "-" != columns[x][y + 1])
    twice = level_of([*columns[:x], f"{columns[x][:y]}S{columns[x][y + 1 :]}", *columns[x + 1 :]])
    assert not style.judge(twice).accepted
    assert style.judge(style.reroll(twice, (x - 4, x + 4))).accepted


def test_the_advice_of_a_refusal_works(style):
    with pytest.raises(ut.UndertileError, match=r"at column 1, .* the piece at column (\d+)") as refusal:
        style.generate(pins={1: replace(style.levels[0].crop(30, 40), name="")})
    assert style.generate(pins={int(str(refusal.value).split()[-1]): style.levels[0].crop(30, 40)})


def test_the_default_cap_gives_way():
    only = level_of([FLAT] * 3 + ["-" * y + "o" + FLAT[y + 1 :] for y in (1, 2, 3, 4, 5)] * 12)
    assert ut.fit_levels([only], game=WORLD, states=1).generate(1, 300)[0].width == 300


def test_a_mirrored_game_gives_mirrored_levels(pipes):
    game = replace(WORLD, levels=Levels(Direction.LEFT))
    mirrored = ut.fit_levels([Direction.LEFT.upright(level) for level in pipes.levels], game=game, states=2)
    levels = mirrored.generate(5, 90)
    assert [columns_of(level)[::-1] for level in levels] == list(map(columns_of, pipes.generate(5, 90)))
    assert [v.per_column for v in mirrored.judge_all(levels)] == [
        v.per_column for v in pipes.judge_all(pipes.generate(5, 90))
    ]


def test_a_long_level_takes_no_table_of_its_length(pipes):
    assert len(pipes.drawer.trellis(Request(1_000_000, Steering(tags=(("enemy", (-1, 1)),)))).ahead) < 4000
    assert walkable(columns_of(pipes.generate(1, 20_000)[0]))
