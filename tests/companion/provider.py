"""A scripted OpenAI-compatible endpoint that records what it is sent, but for notes of the time."""

import base64
import io
import json
import random
import re
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

KEY = "sk-test-0123456789"
_TIME_NOTE = re.compile(rb"\\n\[Time: [^]]*\]")


def says(*pieces, finish="stop"):
    """A reply. A piece is text, a delta, or an Event at which the stream waits."""
    deltas = [{"content": piece} if isinstance(piece, str) else piece for piece in pieces]
    return {"deltas": deltas, "finish": finish}


def calls(*names_and_arguments, text=""):
    """A reply that calls tools, with each one's arguments split over two chunks."""
    deltas = [{"content": text}]
    for index, (name, arguments) in enumerate(names_and_arguments):
        encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
        head = {"id": f"call_{index}", "function": {"name": name, "arguments": encoded[:3]}}
        tail = {"function": {"arguments": encoded[3:]}}
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in (head, tail)]
    return says(*deltas, finish="tool_calls")


def refuses(status, message="no", retry_after="0"):
    return {"status": status, "message": message, "retry_after": retry_after}


def image(size=(64, 48), format="PNG", *, noisy=False):
    pixels = size[0] * size[1]
    data = random.Random(1).randbytes(3 * pixels) if noisy else b"\xc0\x40\x60" * pixels
    output = io.BytesIO()
    Image.frombytes("RGB", size, data).save(output, format)
    return output.getvalue()


def images_in(request):
    """Each image of a request, as its type and its bytes."""
    parts = [p for m in request["messages"] if isinstance(m["content"], list) for p in m["content"]]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [(url[5:].partition(";")[0], base64.b64decode(url.partition(",")[2])) for url in urls]


def tool_names(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def results_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


class Provider(ThreadingHTTPServer):
    """Gives the scripted replies in order, and then "ok"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.replies = [], [], deque()
        self.chunk_fields = {}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def environ(self):
        names = ("NEKOHOST_MODEL_URL", "NEKOHOST_MODEL", "NEKOHOST_MODEL_KEY")
        return dict(zip(names, (self.url, "scripted", KEY), strict=True))

    @property
    def last(self):
        return self.requests[-1]

    def script(self, *replies):
        self.replies.extend(replies)

    def handle_error(self, request, client_address):
        """A client that was stopped has hung up, which is no news."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        reply = server.replies.popleft() if server.replies else says("ok")
        server.keys.append(self.headers["Authorization"])
        body = self.rfile.read(int(self.headers["Content-Length"]))
        server.requests.append(json.loads(_TIME_NOTE.sub(b"", body)))
        self.send_response(reply.get("status", 200))
        if "status" in reply:
            self.send_header("Retry-After", reply["retry_after"])
            self.end_headers()
            self.wfile.write(json.dumps({"error": {"message": reply["message"]}}).encode())
            return
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for delta in reply["deltas"]:
            if isinstance(delta, threading.Event):
                delta.wait(30)
            elif isinstance(delta, bytes):
                self.wfile.write(delta)
            else:
                self._send({"delta": delta})
        if reply["finish"]:
            self._send({"delta": {}, "finish_reason": reply["finish"]})
            self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, choice):
        chunk = self.server.chunk_fields | {"choices": [{"index": 0, **choice}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *_):
        pass
