from functools import cache

import numpy as np
import pytest

import undertile as ut
from tests.runtimes.cases import NAMES, STEPS, cases
from tests.runtimes.streams import stream_cases
from tests.runtimes.tools import LANGUAGES, replays, run

CASES = "events", "ticks", "counts", "numbers", "stays", "underflow"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return replays(tmp_path_factory, "replay", cases())


@pytest.fixture(params=LANGUAGES)
def replayed(request, folders):
    return folders[request.param].result()


def parsed(answers):
    words, numbers = zip(*(answer.split("\t") for answer in answers), strict=True)
    return words, np.array(",".join(numbers).split(","), float)


@cache
def wanted(name):
    return parsed(cases()[name].answers)


@pytest.mark.parametrize("name", CASES)
def test_a_runtime_answers_as_python_does(replayed, name):
    words, numbers = parsed((replayed / f"{name}.answers").read_text(encoding="utf-8").split("\n"))
    wanted_words, wanted_numbers = wanted(name)
    pairs = enumerate(zip(words, wanted_words, strict=True))
    assert next(((line, own, other) for line, (own, other) in pairs if own != other), None) is None
    np.testing.assert_allclose(numbers, wanted_numbers, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", CASES[:-1])
def test_a_step_allocates_nothing(replayed, name):
    if (replayed / "project.godot").exists():
        pytest.skip("GDScript makes no such promise")
    # The smallest object takes 12 bytes or more. Measuring itself takes a few hundred in all.
    assert float((replayed / f"{name}.bytes").read_text()) < 0.1


def test_the_cases_cover_what_they_claim():
    assert sum(line.startswith("observe") and "ping" not in line for line in cases()["events"].script) >= STEPS
    for name in CASES[:-1]:
        answers = "\n".join(cases()[name].answers)
        for word in ("hint", "at once", "</quiet>", " 1 ", "saved", *NAMES):
            assert answers.count(word) > 5, (name, word)
    _, numbers = parsed([cases()["underflow"].answers[-5]])
    assert numbers.tolist() == [0, 1, 0]


def test_a_director_works_behind_a_proxy(tmp_path):
    """Vue wraps every object that it is given, and what it finds in it, but leaves typed arrays alone."""
    ut.export(cases()["events"].model, tmp_path, to="js")
    ut.export(stream_cases()["text"].model, tmp_path, to="js")
    (tmp_path / "game.mjs").write_text("""
        import modes from "./modes.mjs";
        import style from "./model.mjs";
        import { Director, LevelStream, RegimeChain } from "./undertile.mjs";
        const wraps = (it) => ["[object Object]", "[object Array]"].includes(Object.prototype.toString.call(it));
        const reactive = (it) => (wraps(it) ? new Proxy(it, { get: (...all) => reactive(Reflect.get(...all)) }) : it);
        for (const wrap of [(value) => value, reactive]) {
          const director = wrap(new Director(modes, new RegimeChain(modes, 1)));
          const level = wrap(new LevelStream(style, 1));
          for (let k = 0; k < 50; k++) director.observe(k % 3 ? "run" : "jump", k), director.regimes.step();
          level.steer({ tags: { coin: 1 } });
          console.log(JSON.stringify([director.save(), director.regimes.save(), level.next(), level.save()]));
        }
    """)
    plain, wrapped = run(tmp_path, "node", "game.mjs").splitlines()
    assert plain == wrapped


def test_the_gdscript_parses_as_godot_4(tmp_path):
    parser = pytest.importorskip("gdtoolkit.parser").parser
    models = cases()["stays"].model, stream_cases()["tiled"].model, stream_cases()["tower"].model
    files = {file for k, model in enumerate(models) for file in ut.export(model, tmp_path, to="gdscript", name=f"m{k}")}
    assert len(files) == 4
    for file in files:
        assert parser.parse(file.read_text(encoding="utf-8")).children


def test_the_types_accept_a_game_and_catch_a_misspelt_mode(tmp_path):
    ut.export(cases()["underflow"].model, tmp_path, to="js")
    ut.export(stream_cases()["text"].model, tmp_path, to="js")
    (tmp_path / "game.mts").write_text("""
        import modes from "./modes.mjs";
        import style from "./model.mjs";
        import { Director, LevelStream, RegimeChain, Tracker } from "./undertile.mjs";
        const regimes = new RegimeChain(modes, 1), director = new Director(modes, regimes);
        director.onTrigger = (name) => name === "hint" && regimes.nudge("calm");
        const share: number = director.observe("a", 1.5, [2, null])
            + director.probability("calm") + regimes.sections["caves"];
        director.restore(director.save());
        new Tracker(modes).step([0]);
        // @ts-expect-error
        director.probability("clam");
        const level = new LevelStream(style, 1);
        level.steer({ sections: regimes.sections, tags: { enemy: 1 } });
        const rows: string[] | undefined = level.next(32)?.rows;
        level.restore(level.save());
        // @ts-expect-error
        level.steer({ tags: { enemey: 1 } });
    """)
    run(tmp_path, "tsc", "--noEmit", "--strict", "--module", "node16", "--target", "es2022", "game.mts")
