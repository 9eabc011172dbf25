"""What the four mock providers share: a server, a script, and the rules that a request must keep."""

import itertools
import json
import sys
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789"
INPUT_TOKENS, OUTPUT_TOKENS = 11, 7


@dataclass
class Says:
    """A scripted reply, in no protocol."""

    text: tuple = ("ok",)
    reasoning: str | None = None
    calls: list = field(default_factory=list)
    """Each a name and its arguments."""
    ending: str = "stop"
    """Or `length`, `filter`, or `cut` for a stream that just stops."""
    gate: threading.Event | None = None
    """The stream waits for it before its last event."""


@dataclass
class Refusal(Exception):
    status: int
    message: str = ""
    body: object = None
    """In place of the provider's own shape."""
    headers: dict = field(default_factory=dict)


def require(condition, message, status=400):
    if not condition:
        raise Refusal(status, message)


def keys_in(schema):
    """The name of every property, at any depth."""
    if isinstance(schema, list):
        return [key for each in schema for key in keys_in(each)]
    if not isinstance(schema, dict):
        return []
    properties = schema.get("properties", {})
    return [*properties, *keys_in([*properties.values(), schema.get("items"), schema.get("anyOf")])]


class MockProvider(ThreadingHTTPServer):
    """Gives the scripted replies in order, and then "ok", to requests that keep its rules.

    A subclass has `check`, `events` and `error_body`.
    """

    protocol = model = overflow = ""
    root = "/v1"
    request_queue_size = 128  # The usual 5 resets some of many connections that come at once.

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{self.root}"
        self.requests, self.bodies, self.headers, self.paths = [], [], [], []
        self.replies, self.connections, self.issued = deque(), set(), {}
        self.max_bytes = self.banned = None
        self._numbers = itertools.count(1)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def settings(self):
        return {"url": self.url, "protocol": self.protocol, "model": self.model, "key": KEY}

    @property
    def last(self):
        return self.requests[-1]

    def script(self, *replies):
        self.replies.extend(replies)

    def new_id(self, prefix):
        return f"{prefix}{self.server_port}x{next(self._numbers)}"

    def answer(self, path, headers, body):
        request = json.loads(body)
        self.requests.append(request)
        self.bodies.append(body)
        self.headers.append(headers)
        self.paths.append(path)
        self.check(path, headers, request)
        require(not self.max_bytes or len(body) <= self.max_bytes, self.overflow)
        require(not (self.banned and self.banned.encode() in body), "Content Exists Risk")
        reply = self.replies.popleft() if self.replies else Says()
        if isinstance(reply, Refusal):
            raise reply
        return reply

    def frame(self, event):
        name = f"event: {event['type']}\n" if "type" in event and isinstance(event, dict) else ""
        return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A stopped client hangs up.
            super().handle_error(request, client_address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        server.connections.add(self.client_address)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            reply = server.answer(self.path, self.headers, body)
        except Refusal as refusal:
            return self._refuse(refusal)
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        *frames, last = map(_chunk, map(server.frame, server.events(reply)))
        for frame in frames:
            self.wfile.write(frame)
        if reply.gate:
            reply.gate.wait(30)
        return self.wfile.write(last + _chunk(b""))

    def _refuse(self, refusal):
        body = json.dumps(refusal.body or self.server.error_body(refusal)).encode()
        own = {"Content-Type": "application/json", "Content-Length": len(body), "Retry-After": 0}
        self._begin(refusal.status, own | refusal.headers)
        self.wfile.write(body)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def _chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)
