"""Exported level models under Node alone, and regime chains that no log stands behind."""

import json
import re
import runpy
from itertools import islice

import numpy as np
import pytest

import undertile as ut
from tests.runtimes.streams import stream_cases
from tests.runtimes.tools import run
from undertile.formats.level_files import format_of

REGIMES = """
[transitions]
calm = { calm = 8, raid = 2 }
raid = { raid = 1, calm = 1 }

[sections]
raid = { ruins = 8 }
"""


def printed(folder, model, script):
    ut.export(model, folder, to="js", name="model")
    imports = 'import model from "./model.mjs"; import { LevelStream, RegimeChain } from "./undertile.mjs";'
    (folder / "check.mjs").write_text(imports + script)
    return list(map(json.loads, run(folder, "node", "check.mjs").splitlines()))


def test_streams_of_super_mario_bros_by_an_independent_judge(corpora, tmp_path):
    data, judge = corpora / "data" / "smb", runpy.run_path(corpora / "tools" / "level_judge.py")
    style = ut.fit_levels(ut.read_levels(data), game=ut.read_game(data / "game.toml"))
    levels = printed(
        tmp_path,
        style,
        """for (let seed = 0; seed < 120; seed++) {
          const level = new LevelStream(model, seed), chunks = [];
          for (let k = 0; k < 21; k++) {
            const sections = { [model.sections[(seed + k >> 2) % model.sections.length]]: 20 };
            if (seed >= 60) level.steer({ sections, tags: { enemy: k % 3 - 1, gap: seed % 3 } });
            chunks.push(level.next(32).rows);
          }
          level.finish();
          console.log(JSON.stringify([...chunks, level.next(999).rows]));
        }""",
    )
    whole = [["".join(column) for rows in chunks for column in zip(*rows, strict=True)] for chunks in levels]
    approved, game = judge["with_height"](judge["read_levels"](data), 14, "-"), judge["read_game"](data)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 500_000
    # Column 672 may be half of a pipe, so the streams are judged with their finishes.
    assert all(judge["intact"](level, approved) and judge["completable"](level, game) for level in whole)
    levels = [level[:672] for level in whole]
    assert [len(level) for level in levels] == [672] * 120
    assert judge["pattern_divergence"](approved, levels[:60]) <= 0.06
    assert judge["novelty"](levels[:60], approved) >= 0.8
    runs = {tuple(level[k : k + style.copy_cap + 1]) for level in approved for k in range(len(level) - style.copy_cap)}
    assert not any(tuple(level[k : k + style.copy_cap + 1]) in runs for level in levels[:60] for k in range(672))


def test_an_ldtk_stream_has_its_values_its_entities_and_art_for_its_walls(corpora, tmp_path):
    style = ut.load(corpora / "released" / "ldtk.json")
    (found,) = printed(tmp_path, style, "console.log(JSON.stringify(new LevelStream(model, 1).next(320)));")
    (chunk,) = islice(style.stream(1, chunk=320), 1)
    assert found["layers"]["Collisions"] == chunk.grid()
    boxes = sorted((item.type, item.x * 16, item.y * 16) for item in chunk.objects)
    assert sorted((item["type"], item["x"], item["y"]) for item in found["objects"]) == boxes != []

    (walls,) = (own for own in format_of(chunk).chunk(chunk)["layerInstances"] if own["__identifier"] == "Collisions")
    painted = np.zeros((chunk.height, chunk.width), bool)
    painted.flat[[tile["d"][-1] for tile in walls["autoLayerTiles"]]] = True
    art = np.array(found["layers"]["Collisions/auto"])
    assert painted.mean() > 0.2
    assert ((art != "") == painted).mean() > 0.99
    assert all(re.fullmatch(r"(\+?\w+:\d+h?v?(@-?\d+,-?\d+)?)*", tile) for tile in set(art.flat))


def test_a_saved_stream_is_refused_whole_if_it_is_damaged(tmp_path):
    results = printed(
        tmp_path,
        stream_cases()["text"].model,
        """const level = new LevelStream(model, 1);
        level.next(40);
        const saved = level.save(), put = (at, number) => saved.with(at, number);
        for (const bad of [null, [], put(0, 1), put(3, 999), put(5, 0), put(-1, 1e6), put(-1, 0.5)]) {
          try { level.restore(bad); } catch (error) { console.log(error instanceof RangeError); }
        }
        console.log(String(level.save()) === String(saved));""",
    )
    assert results == [True] * 8


def test_a_chain_that_is_written_by_hand(tmp_path):
    (tmp_path / "regimes.toml").write_text(REGIMES)
    model, script = ut.read_regimes(tmp_path / "regimes.toml"), "const chain = new RegimeChain(model, 3);"
    script += "for (let k = 0; k < 3000; k++) console.log(JSON.stringify([chain.step(), chain.sections]));"
    chain, steps = model.regime_chain(3), printed(tmp_path / "file", model, script)
    assert steps == [[chain.step(), chain.sections] for _ in range(3000)]
    assert steps.count(["raid", {"ruins": 8}]) / 3000 == pytest.approx(2 / 7, abs=0.04)
    same = ut.Chain([1, 0], [[0.8, 0.2], [0.5, 0.5]], states=["calm", "raid"])
    assert [state for state, _ in printed(tmp_path / "chain", same, script)] == [state for state, _ in steps]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("calm = 1", "clam = 1", "transitions.raid: there is no regime 'clam'; did you mean 'calm'"),
        ("raid = 2", "raid = -2", "0 or more"),
        ("raid = { ruins", "riad = { ruins", "no state 'riad'"),
        ("[transitions]", "[modes]", "transitions"),
    ],
)
def test_a_slip_in_a_written_chain_is_named(tmp_path, old, new, message):
    (tmp_path / "regimes.toml").write_text(REGIMES.replace(old, new))
    with pytest.raises(ut.UndertileError, match=message):
        ut.read_regimes(tmp_path / "regimes.toml")
