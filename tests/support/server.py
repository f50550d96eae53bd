"""Runs `quern serve`, and calls it as the page does."""

import http.client
import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from support import cli


def wait_for(look: Callable[[], Any]) -> Any:
    """The first of its results that is true."""
    end = time.monotonic() + cli.SECONDS / 2
    while not (found := look()):
        if time.monotonic() > end:
            raise TimeoutError("it did not come about")
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, workspace: Path, *flags: object, env: dict[str, str] | None = None) -> None:
        self.process = subprocess.Popen(
            cli.command("serve", workspace, *flags),
            env=os.environ | cli.ENVIRONMENT | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert self.process.stdout is not None
        with self.process.stdout:
            self.link = urlsplit(self.process.stdout.readline().strip())
        self.token = self.link.query.removeprefix("token=")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def send(
        self, method: str, path: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
        connection = http.client.HTTPConnection(self.link.netloc, timeout=cli.SECONDS)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def ask(self, method: str, path: str, body: object = None, token: str = "") -> tuple[int, Any]:
        """The status and the answer. The token is by default the owner's."""
        headers = {
            "Authorization": f"Bearer {token or self.token}",
            "Content-Type": "application/json",
        }
        sent = None if method == "GET" else json.dumps(body or {}).encode()
        response, text = self.send(method, f"/api/{path}", sent, headers)
        return response.status, json.loads(text)

    def call(self, method: str, path: str, body: object = None, token: str = "") -> Any:
        status, answer = self.ask(method, path, body, token)
        assert status == 200, answer
        return answer

    def runs(self, name: str) -> list[Any]:
        """Oldest first."""
        return list(reversed(self.call("GET", f"imports/{name}/runs")))

    def ended(self, name: str, number: int) -> Any:
        def look() -> Any:
            run = self.call("GET", f"imports/{name}/runs/{number}")
            return run["state"] != "running" and run

        return wait_for(look)

    def run(self, name: str, day: str = "") -> Any:
        return self.ended(name, self.call("POST", f"imports/{name}/runs", {"day": day})["number"])


def draft(
    name: str, more: dict[str, object] | None = None, **options: str | list[str]
) -> dict[str, Any]:
    """An import of data/NAME.csv into data/NAME, unless the options say otherwise."""
    given = {"inputs": f"data/{name}.csv", "into": f"data/{name}"} | options
    lists = {key: [value] if isinstance(value, str) else value for key, value in given.items()}
    return {"name": name, "options": lists, **(more or {})}


class TestCase(cli.TestCase):
    """With a server on the workspace `self.folder`."""

    def setUp(self) -> None:
        super().setUp()
        self.start()

    def start(self, *flags: object, env: dict[str, str] | None = None) -> None:
        """Kills the one before."""
        if hasattr(self, "server"):
            self.server.kill()
        self.server: Server = Server(self.folder, *flags, env=env)
        self.addCleanup(self.server.kill)

    def create(
        self, name: str, more: dict[str, object] | None = None, **options: str | list[str]
    ) -> Any:
        return self.server.call("POST", "imports", draft(name, more, **options))

    def token(self, name: str, *flags: str) -> str:
        return self.output("token", "add", self.folder, name, *flags).strip()

    def rows(self, sql: str, token: str = "") -> Any:
        return self.server.call("POST", "sql", {"sql": sql}, token)["rows"]
