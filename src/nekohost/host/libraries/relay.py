"""Letting a build use a mirror without learning its password.

The build gets a loopback address with a password of its own, which ends with the build.
"""

import hmac
import re
import secrets
import shutil
import ssl
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

_SILENCE_SECONDS = 60
_LIBRARY_FILE = re.compile(r"\.(whl|zip|tgz|tar(\.\w+)?)(\.metadata)?$")
_REQUEST_HEADERS = ("Accept", "Range", "User-Agent")
_FILE_HEADERS = ("Content-Length", "Content-Range", "Accept-Ranges")


@contextmanager
def relayed(url: str, tls: ssl.SSLContext) -> Iterator[str]:
    """Gives the address to use in place of `url`, which has a user or a password in it."""
    with _Relay(url, tls) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield relay.url
        finally:
            relay.shutdown()


class _Relay(ThreadingHTTPServer):
    def __init__(self, url: str, tls: ssl.SSLContext) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        parts = urlsplit(url)
        credentials, _, host = parts.netloc.rpartition("@")
        self.mirror = f"{parts.scheme}://{host}"
        self.index_path = unquote(parts.path).rstrip("/")
        self.mirror_authorization = _basic(credentials)
        own_credentials = f"build:{secrets.token_hex(16)}"
        self.own_authorization = _basic(own_credentials)
        self._own_host = f"127.0.0.1:{self.server_port}"
        self.url = parts._replace(
            scheme="http", netloc=f"{own_credentials}@{self._own_host}"
        ).geturl()
        self._link = re.compile(rf"https?://([^/@\s]*@)?{re.escape(host)}(?=/)".encode())
        # With only these, a redirect or an error is passed on as it is.
        self.opener = OpenerDirector()
        for handler in (ProxyHandler(), HTTPHandler(), HTTPSHandler(context=tls)):
            self.opener.add_handler(handler)

    def serves(self, target: str) -> bool:
        """The index and libraries' files, and nothing else that the password would open."""
        path = unquote(target.partition("?")[0])
        is_known = f"{path}/".startswith(f"{self.index_path}/") or _LIBRARY_FILE.search(path)
        return bool(is_known) and target.startswith("/") and ".." not in path

    def with_own_links(self, text: bytes) -> bytes:
        return self._link.sub(f"http://{self._own_host}".encode(), text)


class _Handler(BaseHTTPRequestHandler):
    server: _Relay

    def do_GET(self) -> None:
        given = self.headers.get("Authorization", "")
        if not hmac.compare_digest(given.encode(), self.server.own_authorization.encode()):
            self.send_error(401)
        elif not self.server.serves(self.path):
            self.send_error(403)
        else:
            with suppress(OSError, HTTPException):  # uv reports a reply that is cut short.
                self._pass_on()

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """uv reports what fails."""

    def _pass_on(self) -> None:
        relay = self.server
        headers = {name: self.headers[name] for name in _REQUEST_HEADERS if name in self.headers}
        headers["Authorization"] = relay.mirror_authorization
        request = Request(relay.mirror + self.path, headers=headers, method=self.command)
        try:
            reply = relay.opener.open(request, timeout=_SILENCE_SECONDS)
        except OSError:
            self.send_error(502)
            return
        with reply:
            is_page = re.search("html|json", reply.headers.get("Content-Type", ""))
            is_file = not is_page or _LIBRARY_FILE.search(urlsplit(self.path).path)
            self.send_response(reply.status)
            for name in ("Content-Type", "Location", *(_FILE_HEADERS if is_file else ())):
                if value := reply.headers.get(name):
                    self.send_header(name, relay.with_own_links(value.encode()).decode())
            self.end_headers()
            if is_file:
                shutil.copyfileobj(reply, self.wfile)
            else:
                self.wfile.write(relay.with_own_links(reply.read()))


def _basic(credentials: str) -> str:
    user, _, password = map(unquote, credentials.partition(":"))
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"
