"""The gateway on a loopback port of the plugin's own process, for aiohttp, requests and the like."""

import socket
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from nekohost.wire.model_api import MAX_MODEL_REQUEST_BYTES, GatewayError
from plugin.sdk.plugin.models.endpoint import Endpoint, GatewayReply


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN
    endpoint: Endpoint


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 600
    server: _Server

    def do_POST(self) -> None:
        endpoint = self.server.endpoint
        with (
            closing(GatewayReply(endpoint.link, None)) as reply,
            suppress(OSError),
        ):  # It has hung up.
            length = self.headers.get("Content-Length", "")
            size = int(length) if length.isdecimal() else 0
            body = self.rfile.read(min(size, MAX_MODEL_REQUEST_BYTES))
            try:
                endpoint.check(self.command, self.path, self.headers.get("Authorization", ""), size)
                reply.begin_blocking(body)
            except GatewayError as error:
                reply.output = error.output()
            self._send(reply)

    do_GET = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _send(self, reply: GatewayReply) -> None:
        self.send_response(reply.output.status)
        framing = {"Transfer-Encoding": "chunked", "Connection": "close"}
        for name, value in (reply.headers | framing).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in filter(None, reply):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")


def listen(endpoint: Endpoint) -> int:
    """Returns the port."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.endpoint = endpoint
    threading.Thread(
        target=server.serve_forever, args=[None], name="nekohost-models", daemon=True
    ).start()
    return server.server_address[1]
