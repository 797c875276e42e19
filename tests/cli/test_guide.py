"""The designer's guide is run as it is written."""

import os
import re
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest

from undertile.levels.game import Game
from undertile.validation import validated

GUIDE = (Path(__file__).parents[2] / "docs/guides/levels.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", GUIDE)


@pytest.mark.skipif(not shutil.which("sh"), reason="the guide's commands need a POSIX shell")
def test_the_commands_run_and_make_the_guide_s_pictures(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    result = subprocess.run(["sh", "-exc", "".join(blocks("sh"))], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "exit status 1: rejected" in result.stdout

    monkeypatch.chdir(tmp_path / "undertile-demo")
    assert all(Path(name).exists() for name in re.findall(r"\(images/(.*?)\)", GUIDE))
    exec("".join(blocks("python")), {})
    assert "cannot get across" in capsys.readouterr().out


def test_the_excerpts_of_game_toml_are_valid():
    assert validated(Game, tomllib.loads("".join(blocks("toml"))), "the guide").player.jump_height == 3


def test_the_page_on_tiled(run):
    page = (Path(__file__).parents[2] / "docs/reference/tiled.md").read_text(encoding="utf-8")
    for command in re.findall(r"(?m)^undertile (.*)", page):
        assert run(command).status == 0, command
    assert len(list(Path("new").glob("*.tmx"))) == 6
    assert validated(Game, tomllib.loads(re.findall(r"(?s)```toml\n(.*?)```", page)[0]), "the page").objects.goal
