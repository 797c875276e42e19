import shutil
from pathlib import Path

import numpy as np
import pytest

import undertile as ut
from tests.runtimes.cases import NAMES, STEPS, cases
from tests.runtimes.tools import need, run, run_csharp

HERE = Path(__file__).parent
CASES = "events", "ticks", "counts", "numbers", "stays", "underflow"


@pytest.fixture(scope="module", params=["js", "csharp"])
def replayed(request, tmp_path_factory):
    need("node" if request.param == "js" else "dotnet")
    folder = tmp_path_factory.mktemp(request.param)
    runtime = folder if request.param == "js" else folder / "runtime"
    for name, case in cases().items():
        ut.export(case.model, runtime, to=request.param, name=name)
        (folder / f"{name}.script").write_text("\n".join(case.script), encoding="utf-8")
    if request.param == "js":
        run(folder, "node", shutil.copy(HERE / "replay.mjs", folder), *CASES)
    else:
        run_csharp(folder, runtime, (HERE / "Replay.cs").read_text(), *CASES)
    return folder


def parsed(answers):
    words, numbers = zip(*(answer.split("\t") for answer in answers), strict=True)
    return words, np.array(",".join(numbers).split(","), float)


@pytest.mark.parametrize("name", CASES)
def test_a_runtime_answers_as_python_does(replayed, name):
    words, numbers = parsed((replayed / f"{name}.answers").read_text(encoding="utf-8").split("\n"))
    wanted_words, wanted_numbers = parsed(cases()[name].answers)
    assert (
        next((pair for pair in enumerate(zip(words, wanted_words, strict=True)) if len(set(pair[1])) > 1), None) is None
    )
    np.testing.assert_allclose(numbers, wanted_numbers, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", CASES[:-1])
def test_a_step_allocates_nothing(replayed, name):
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


def test_the_types_accept_a_game_and_catch_a_misspelt_mode(tmp_path):
    ut.export(cases()["underflow"].model, tmp_path, to="js")
    (tmp_path / "game.mts").write_text("""
        import modes from "./modes.mjs";
        import { Director, RegimeChain, Tracker } from "./undertile.mjs";
        const regimes = new RegimeChain(modes, 1), director = new Director(modes, regimes);
        director.onTrigger = (name) => name === "hint" && regimes.nudge("calm");
        const share: number = director.observe("a", 1.5, [2, null])
            + director.probability("calm") + regimes.sections["caves"];
        director.restore(director.save());
        new Tracker(modes).step([0]);
        // @ts-expect-error
        director.probability("clam");
    """)
    run(tmp_path, "tsc", "--noEmit", "--strict", "--module", "node16", "--target", "es2022", "game.mts")
