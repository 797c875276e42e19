import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

import undertile as ut
from tests.studio.client import Client, contents
from undertile.examples import LEVELS


@contextmanager
def command(*arguments, cwd=None, first=""):
    """`undertile studio` in a process of its own, after some Python."""
    program = f"{first}\nfrom undertile.cli import main\nmain()"
    line = [sys.executable, "-c", program, "studio", *arguments, "--port", "0", "--no-browser"]
    with subprocess.Popen(line, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, Client(re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0])
        finally:
            process.kill()


def test_other_hosts_origins_and_sites_are_refused(studio, folder):
    before, port = contents(folder), studio.port
    request = json.dumps({"key": studio.candidate()["key"], "name": "new"})
    strangers = [
        *({"Host": host} for host in (f"example.test:{port}", f"localhost.example.test:{port}", "127.0.0.1:1", "")),
        *({"Origin": origin} for origin in ("http://example.test", "null", "http://127.0.0.1:1")),
        {"Host": f"example.test:{port}", "Origin": f"http://example.test:{port}"},
        *({"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")),
    ]
    for headers in strangers:
        assert studio.send("POST", "/api/approve", request, headers)[0] == 403
        assert studio.send("GET", "/main.js", None, headers)[0] == 403
    assert studio.send("GET", "/", None, strangers[0])[0] == 403
    assert studio.send("POST", "/api/approve", request, {"Content-Type": "text/plain"})[0] == 415
    assert contents(folder) == before
    assert (
        studio.send("POST", "/api/state", "{}", {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"})[0]
        == 200
    )


def test_requests_reach_no_other_file(studio, folder):
    before, key = contents(folder), studio.candidate()["key"]
    for path in ("/../server.py", "/%2e%2e/server.py", "/game.toml", "/pictures/tileset.png", "/pictures/..%2Fx"):
        assert studio.send("GET", path)[0] in (404, 410)
    for name in ("../outside", str(folder.parent / "outside"), "..\\outside", ".hidden", ""):
        assert "cannot name a file" in studio.refusal("approve", key=key, name=name)
    assert contents(folder) == before and list(folder.parent.iterdir()) == [folder]


def test_bad_requests_get_a_reason(studio):
    key = studio.candidate()["key"]
    assert "2000" in studio.refusal("generate", count=1, length=10**6)
    assert "no section 'moon'" in studio.refusal("generate", count=1, length=60, steering={"sections": [["moon", 1]]})
    assert "not within" in studio.refusal("reroll", key=key, columns=[[50, 90]])
    assert "key is missing" in studio.refusal("open")
    assert "no longer has" in studio.refusal("open", key="0")
    assert studio.send("POST", "/api/state", "{") == (400, b"the request is not JSON")
    studio.ask("approve", key=key, name="once")
    assert "approved already, as once.txt" in studio.refusal("approve", key=key, name="twice")


def test_a_chosen_number_of_sections_outlasts_an_approval(studio):
    assert len(studio.settled()["style"]["sections"]) != 4
    choices = studio.ask("model")["choices"]
    assert choices[0][0] == 2  # So many are named.
    studio.ask("refit", states=4)
    studio.ask("approve", key=studio.candidate()["key"], name="new")
    studio.settled()
    model = studio.ask("model")
    assert len(model["sections"]) == 4 and model["choices"] == choices and len(choices) > 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_in_the_middle_of_a_save_leaves_the_folder_as_it_was(folder, serve):
    before = contents(folder)
    die = "import os, pathlib\npathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9)"
    with command(folder, first=die) as (process, studio):
        key = studio.candidate()["key"]
        with pytest.raises(ConnectionError):
            studio.ask("approve", key=key, name="new")
        assert process.wait() == -signal.SIGKILL
    assert {name: data for name, data in contents(folder).items() if not name.startswith(".")} == before
    assert len(serve(folder).settled()["approved"]) == 4 and contents(folder) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_without_a_folder_it_opens_a_copy_of_the_example_and_stops_quietly_in_a_fit(tmp_path):
    with command(cwd=tmp_path) as (process, studio):
        state = studio.ask("state")
        assert len(state["approved"]) == 20 and state["progress"]
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "") and process.returncode == 0
    assert contents(tmp_path / "undertile-example") == contents(LEVELS)


def test_a_missing_folder_and_a_busy_port_are_refused(tmp_path):
    with pytest.raises(ut.UndertileError, match="is not a folder"):
        ut.StudioServer(tmp_path / "nowhere")
    with socket.create_server(("127.0.0.1", 0)) as ours, pytest.raises(ut.UndertileError, match="cannot listen"):
        ut.StudioServer(tmp_path, port=ours.getsockname()[1])
