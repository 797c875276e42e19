"""The guide from a log to a hint is run as it is written."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.runtimes.tools import need, run, run_csharp

GUIDE = (Path(__file__).parents[3] / "docs/guides/play.md").read_text(encoding="utf-8")
HINT = "hint: try the ledge on the left\n"


def blocks(language):
    return "".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```", GUIDE))


@pytest.fixture(scope="module")
def followed(demo, tmp_path_factory):
    """The demo's folder after the guide's commands, and what they printed."""
    need("sh")
    first, commands = blocks("sh").split("\n", 1)
    assert first == "undertile demo"
    folder = shutil.copytree(demo[0], tmp_path_factory.mktemp("guide") / demo[0].name)
    for made_again in "modes.json", "regimes.json":
        (folder / made_again).unlink()
    (folder / "guess.toml").write_text(blocks("toml"))
    path = {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    result = subprocess.run(
        ["sh", "-exc", commands], cwd=folder.parent, capture_output=True, text=True, env=os.environ | path
    )
    assert result.returncode == 0, result.stderr
    return folder, result.stdout


def test_the_commands_print_and_draw_what_the_guide_shows(followed):
    folder, printed = followed
    assert "stuck" in blocks("text")
    assert blocks("text") in printed
    assert [(folder / name).exists() for name in re.findall(r"/images/(.*?)\)", GUIDE)] == [True, True]


def test_python_gives_the_hint(followed, monkeypatch, capsys):
    monkeypatch.chdir(followed[0])
    exec(blocks("python"), {})
    assert capsys.readouterr().out == HINT


def test_javascript_gives_the_hint(followed):
    (followed[0] / "game" / "game.mjs").write_text(blocks("js"))
    assert run(followed[0], "node", "game/game.mjs") == HINT


def test_csharp_gives_the_hint(followed):
    assert run_csharp(followed[0], followed[0] / "Assets", blocks("csharp")) == HINT
