import shlex
import shutil
from collections import namedtuple
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO

import pytest

from undertile.cli import main

Result = namedtuple("Result", "status out err")


def undertile(command):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err, pytest.raises(SystemExit) as stop:
        main(shlex.split(command, comments=True))
    return Result(stop.value.code, out.getvalue(), err.getvalue())


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder that `undertile demo` made, and what it printed."""
    folder = tmp_path_factory.mktemp("empty")
    with chdir(folder):
        result = undertile("demo")
    assert result.status == 0, result.err
    return folder / "undertile-demo", result


@pytest.fixture
def run(demo, tmp_path, monkeypatch):
    """Runs a command in a fresh copy of the demo's folder."""
    monkeypatch.chdir(shutil.copytree(demo[0], tmp_path / "a folder with spaces"))
    return undertile
