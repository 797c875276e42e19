"""Speaking to a studio as its page does."""

import json
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest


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
            time.sleep(0.02)
        return state

    def candidate(self, **request):
        self.settled()
        return self.ask("generate", count=1, length=60, **request)[0]

    def approved(self, name):
        (key,) = (level["key"] for level in self.settled()["approved"] if level["name"] == name)
        return self.ask("open", key=key)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
