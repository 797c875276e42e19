from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

import undertile as ut
from tests.formats.tiled.editor import as_tiled_reads, rendered
from undertile.levels.guessing.game import guess_game

pytestmark = pytest.mark.filterwarnings("ignore::undertile.errors.NotCarriedWarning")


def objects_in(path):
    found = ElementTree.parse(path).getroot().iter("object")
    return [[(n.tag, {k: v.rpartition("/")[2] for k, v in n.items()}) for n in item.iter()] for item in found]


def test_every_orthogonal_map_is_written_back_to_the_same_pixels_and_objects(corpora, tmp_path):
    examples = corpora / "data" / "tiled-examples"
    maps = [*examples.rglob("*.tmx"), *(corpora / "data" / "retux").rglob("*.tmx")]
    maps = [path for path in maps if 'orientation="orthogonal"' in path.read_text(encoding="utf-8")]
    title = examples / "sticker-knight" / "ui" / "title.json"

    def same(path):
        ut.write_level(ut.read_level(path), copy := tmp_path / path.parent.name / path.name)
        alike = as_tiled_reads(copy, tmp_path) == as_tiled_reads(path, tmp_path) if path == title else None
        return (alike or objects_in(copy) == objects_in(path)) and np.array_equal(rendered(copy), rendered(path))

    with ThreadPoolExecutor(2) as pool:
        results = dict(zip([*maps, title], pool.map(same, [*maps, title]), strict=True))
    assert len(results) > 100
    assert [path.name for path, alike in results.items() if not alike] == []


@pytest.fixture(scope="module")
def retux(corpora):
    folder = corpora / "data" / "retux"
    levels = ut.read_levels([folder / name for name in (folder / "fourteen-high.txt").read_text().split()])
    return levels, ut.fit_levels(levels, game=ut.read_game(folder / "game.toml"))


def touching(level):
    pairs = set()
    for number, layer in enumerate(level.layers):
        grid = level.grid(number)
        pairs |= {(layer, "beside", pair) for row in grid for pair in pairwise(row)}
        pairs |= {(layer, "above", pair) for column in zip(*grid, strict=True) for pair in pairwise(column)}
    return pairs


def runs(level, length):
    columns = list(
        zip(*(row for layer in sorted(level.layers) for row in level.grid(level.layers.index(layer))), strict=True)
    )
    return {hash(tuple(columns[first : first + length])) for first in range(level.width - length + 1)}


def test_new_retux_levels(retux, tmp_path):
    approved, style = retux
    files = ut.write_levels(style.generate(50, 200), tmp_path)
    levels, themes = ut.read_levels(files), Counter()
    seen, copies = set().union(*map(touching, approved)), set().union(*(runs(level, 33) for level in approved))
    for level, verdict in zip(levels, style.judge_all(levels), strict=True):
        assert (verdict.accepted, verdict.completable, level.width, level.height) == (True, True, 200, 14)
        assert touching(level) <= seen
        assert not runs(level, 33) & copies
        (start,) = (item.x for item in level.objects if "cls=player" in item.type)
        (goal,) = (item.x for item in level.objects if item.type == "level_end")
        assert start < 10 < 180 < goal
        tiles = np.array(level.grid(level.layers.index("Middle Tiles")))
        assert not np.char.startswith(tiles[:, :180], "igloo").any()
        themes[tiles[-1, 0].partition(":")[0]] += 1
    assert min(themes[name] for name in ("snow", "cave", "castle")) >= 3
    assert rendered(files[0]).shape[:2] >= (14 * 32, 200 * 32)


def test_levels_that_need_unknown_lifts_can_be_rerolled_elsewhere(retux):
    approved, style = retux
    with pytest.raises(ut.UndertileError, match="nearest request that works is columns 13:91"):
        style.reroll(approved[6], (40, 64))  # These columns lie among the lifts.
    for level in (*approved[:6], approved[7]):
        new = style.reroll(level, (40, 64))
        assert new != level
        assert (new.crop(0, 38), new.crop(66, level.width)) == (level.crop(0, 38), level.crop(66, level.width))


def test_streams_meet_no_dead_end(retux):
    for seed in range(12):
        assert sum(chunk.width for chunk in islice(retux[1].stream(seed), 120)) == 120 * 32


def test_a_verdict_does_not_depend_on_a_taller_level_beside_it(retux, corpora):
    (castle,), style = (level for level in retux[0] if level.name == "retux-06.tmx"), retux[1]
    tall = ut.read_level(corpora / "data" / "retux" / "levels" / "retux-02.tmx")
    beside, alone = style.judge_all([tall, castle])[1], style.judge(castle)
    assert (beside.reasons, beside.log_probability) == (alone.reasons, pytest.approx(alone.log_probability))


def test_the_guess_at_retux(retux):
    guess, rules = guess_game(retux[0])[0].objects, retux[1].game.objects
    for name in ("type_property", "solid_layers", "one_way", "start", "goal"):
        assert getattr(guess, name) == getattr(rules, name)
