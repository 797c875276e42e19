"""Serving the studio on this computer alone."""

import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from undertile.errors import UndertileError
from undertile.formats.files import AnyPath, remove_drafts
from undertile.studio.guard import guarded
from undertile.studio.routes import application
from undertile.studio.workshop import Workshop

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8631
SWITCH_SECONDS = 1e-4
"""Each array call lets a refit take the interpreter for this long. At Python's 5 ms, a re-roll would crawl."""


class StudioServer:
    """The studio for a folder of levels. It listens at `url` from the start, and answers once it is `run`."""

    def __init__(self, folder: AnyPath, *, port: int | None = None) -> None:
        if not Path(folder).is_dir():
            raise UndertileError(f"{folder} is not a folder")
        self._socket = _listen(port)
        remove_drafts(Path(folder))
        port = self._socket.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{port}/"
        app = guarded(application(Workshop(Path(folder).resolve())), port)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)
        self._server = uvicorn.Server(config)

    def run(self, *, browser: bool = True) -> None:
        """Serve until Ctrl+C, or until another thread calls `stop`."""
        if browser:  # Some browsers' launchers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()
        usual = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            with self._socket, suppress(KeyboardInterrupt):
                self._server.run([self._socket])
        finally:
            sys.setswitchinterval(usual)

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise UndertileError(f"cannot listen on port {port}: {error.strerror}") from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
