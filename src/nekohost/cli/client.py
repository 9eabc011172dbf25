"""Talking to the host that is serving a data folder. Light on imports: every command pays them."""

import http.client
import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote

from nekohost.support.errors import Code, HostError
from nekohost.support.folder_lock import is_locked
from nekohost.support.layout import Layout

_WAIT_FOR_START_SECONDS = 10


class HostHasStartedError(Exception):
    """A host began to serve as a command waited for its folder. The command can be run again."""


class Client:
    def __init__(self, port: int, token: str) -> None:
        self.port = port
        self.token = token
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    @classmethod
    def find(cls, layout: Layout) -> "Client | None":
        """None if no host is serving. A killed one leaves its address, and its port to anyone."""
        if not is_locked(layout):
            return None
        try:
            address = json.loads(layout.address.read_bytes())
            client = cls(address["port"], address.get("session", address["token"]))
            client._connection.connect()
        except (FileNotFoundError, ConnectionError):
            return None
        return client

    @classmethod
    def require(cls, layout: Layout) -> "Client":
        """A host that is starting has locked the folder before it serves, and is waited for."""
        deadline = time.monotonic() + _WAIT_FOR_START_SECONDS
        while (
            not (client := cls.find(layout)) and is_locked(layout) and time.monotonic() < deadline
        ):
            time.sleep(0.05)
        if client:
            return client
        message = f"No host is running on {layout.root}. Start one with `nekohost serve`."
        raise HostError(Code.NOT_READY, message)

    def request(self, method: str, path: str, body: object = None) -> Any:
        """Send JSON and return the reply's. A refusal is raised as `HostError`."""
        response = self.open(method, path, None if body is None else json.dumps(body).encode())
        with _while_the_host_answers():
            return json.loads(response.read())

    def open(self, method: str, path: str, body: Any = None) -> http.client.HTTPResponse:
        """Like `request`, for a body of bytes or a file, and for a reply that is streamed."""
        headers = {"Authorization": f"Bearer {self.token}".encode()}
        with _while_the_host_answers():
            self._connection.request(
                method, path, body, {**headers, "Content-Type": "application/json"}
            )
            response = self._connection.getresponse()
        if response.status < 400:
            return response
        code, text = response.getheader("X-Error-Code"), response.read()
        if code is None:
            message = f"Port {self.port} answered {response.status} {response.reason} to {path}."
            raise HostError(Code.INTERNAL, message)
        reply = json.loads(text)
        raise HostError(Code.parse(code), reply["detail"], traceback=reply.get("traceback", ""))

    def follow(
        self,
        path: str,
        on_event: Callable[[Any], object],
        on_end: Callable[[], object] = lambda: None,
    ) -> None:
        """Call `on_event`, in another thread, with each event of a stream. It takes this client up."""
        stream = self.open("GET", path)

        def read() -> None:
            with suppress(OSError, http.client.HTTPException, HostError):
                for line in stream:
                    if line.startswith(b"data:"):
                        on_event(json.loads(line.removeprefix(b"data:")))
            on_end()

        threading.Thread(target=read, daemon=True).start()


@contextmanager
def _while_the_host_answers() -> Iterator[None]:
    try:
        yield
    except (OSError, http.client.HTTPException) as error:
        raise HostError(Code.NOT_READY, f"The host stopped answering: {error}.") from error


def segment(name: str) -> str:
    """An id, as one segment of a path."""
    return quote(name, safe="", errors="replace")
