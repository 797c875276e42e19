"""Speaking to a studio as its page does."""

import json
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from undertile.errors import UndertileError
from undertile.studio.routes import ACTIONS
from undertile.studio.workshop import Workshop
from undertile.validation import validated


class Client:
    def __init__(self, url):
        self.url, self.port = url, urlsplit(url).port

    def send(self, method, path, body=None, headers=()):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json", **dict(headers)})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def ask(self, action, /, **request):
        status, body = self.send("POST", f"/api/{action}", json.dumps(request))
        assert status == 200, body
        return json.loads(body)

    def refusal(self, action, /, **request):
        status, body = self.send("POST", f"/api/{action}", json.dumps(request))
        assert status in (400, 410), body
        return body.decode()

    def settled(self):
        """The state, once no fit is under way."""
        deadline = time.monotonic() + 180
        while (state := self.ask("state"))["progress"]:
            if time.monotonic() > deadline:
                pytest.fail("the fit does not end")
            time.sleep(0.05)
        return state

    def candidate(self, **request):
        self.settled()
        return self.ask("generate", count=1, length=60, **request)[0]

    def approved(self, name):
        (key,) = (level["key"] for level in self.settled()["approved"] if level["name"] == name)
        return self.ask("open", key=key)

    def shown(self):
        """All that the views show of the folder and its model."""
        state = self.settled()
        view = {key: state[key] for key in ("approved", "errors", "fitError", "folder", "pins")}
        if state["style"]:
            view["style"] = state["style"] | {"fit": None}
            view["levels"] = [self.ask("open", key=level["key"]) for level in state["approved"]]
            view["model"] = self.ask("model") | {"history": None}
            view["candidates"] = self.send("POST", "/api/generate", json.dumps({"count": 2, "length": 60}))
        return view


class Direct(Client):
    """A studio without a server round it, which is quicker to start and stop."""

    def __init__(self, folder):
        self.workshop = Workshop(folder.resolve())

    def send(self, method, path, body=None, headers=()):
        action = validated(ACTIONS[path.removeprefix("/api/")], json.loads(body), "the request")
        try:
            return 200, json.dumps(action.run(self.workshop)).encode()
        except UndertileError as error:
            return 400, str(error).encode()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
