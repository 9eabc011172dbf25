"""The suite cannot send a token, so its requests pass through this on their way to the host."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


@contextmanager
def adding_token(port, token):
    """Gives the relay's port. All else, a foreign Host or Origin included, arrives as it was."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as host, suppress(OSError):
                threading.Thread(target=self.pass_replies, args=[host], daemon=True).start()
                while data := self.request.recv(65536):
                    data = data.replace(b"127.0.0.1:%d" % own_port, b"127.0.0.1:%d" % port)
                    host.sendall(data.replace(line_end, line_end + header))
                host.shutdown(socket.SHUT_RDWR)

        def pass_replies(self, host):
            with suppress(OSError):
                while data := host.recv(65536):
                    self.request.sendall(data)

    line_end, header = b" HTTP/1.1\r\n", f"Authorization: Bearer {token}\r\n".encode()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        own_port, relay.daemon_threads = relay.server_address[1], True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield own_port
        finally:
            relay.shutdown()
