import shutil
import threading
from contextlib import ExitStack

import pytest

from tests.runtimes.tools import need
from tests.studio.client import Client
from undertile.examples import LEVELS
from undertile.studio.server import StudioServer

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def folder(tmp_path):
    """Four of the bundled levels, in which game.toml marks the meadow and the caves."""
    (folder := tmp_path / "my levels").mkdir()
    for file in [*LEVELS.glob("0[1458]-*.txt"), LEVELS / "game.toml", LEVELS / "tileset.png"]:
        shutil.copyfile(file, folder / file.name)
    return folder


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(folder):
            server = StudioServer(folder, port=0)
            (thread := threading.Thread(target=server.run, kwargs={"browser": False})).start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            stack.callback((client := Client(server.url)).settled)
            return client

        yield start


@pytest.fixture
def studio(serve, folder):
    return serve(folder)


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def visit(serve, browser):
    """Opens a studio's page. The test fails if a script does, or if the page asks any other address for anything."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))

    def start(studio):
        studio.settled()
        page.on("request", lambda request: request.url.startswith(studio.url) or faults.append(request.url))
        page.goto(studio.url)
        return page

    yield start
    page.close()
    assert not faults
