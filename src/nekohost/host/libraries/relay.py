"""Letting a build use a mirror without learning its address, which holds a password or a token.

The build gets a loopback address with a password of its own, which ends with the build. Each page
is written anew, with links that lead back here, so nothing that the mirror says gives it away.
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
from http.client import HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urldefrag, urlsplit

from nekohost.host.libraries.index_pages import with_other_links

_SILENCE_SECONDS = 60
_PROJECT = re.compile(r"/index/(\w[\w.-]*)/")
_REQUEST_HEADERS = ("Accept", "Range", "User-Agent")
_FILE_HEADERS = ("Content-Type", "Content-Length", "Content-Range", "Accept-Ranges")


@contextmanager
def relayed(url: str, tls: ssl.SSLContext) -> Iterator[str]:
    """Gives the address to use in place of `url`: an index, a page of links, or constraints."""
    with _Relay(url, tls) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://{relay.login}@127.0.0.1:{relay.server_port}/index/"
        finally:
            relay.shutdown()


class _Logins(request.BaseHandler):
    """Sends each login to its own site alone, also after a redirect."""

    def __init__(self) -> None:
        self._by_site: dict[tuple[str, str], str] = {}

    def take_from(self, url: str) -> str:
        """Gives `url` without its login."""
        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        if login:
            self._by_site.setdefault((parts.scheme, host), _basic(login))
        return parts._replace(netloc=host).geturl()

    def http_request(self, outgoing: request.Request) -> request.Request:
        if authorization := self._by_site.get(urlsplit(outgoing.full_url)[:2]):
            outgoing.add_unredirected_header("Authorization", authorization)
        return outgoing

    https_request = http_request


class _Relay(ThreadingHTTPServer):
    def __init__(self, url: str, tls: ssl.SSLContext) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.login = f"build:{secrets.token_hex(16)}"
        self._logins = _Logins()
        self._mirror = urlsplit(self._logins.take_from(url))
        self._aliases: dict[str, str] = {}
        self.files: dict[str, str] = {}
        """The real address of each file that a page has linked to, by its path here."""
        if self._mirror.path.endswith(".txt"):
            self.files["/index/"] = self._mirror.geturl()
        self.opener = request.OpenerDirector()  # The usual one would also follow a link to a file.
        for handler in (
            *(self._logins, request.ProxyHandler(), request.UnknownHandler()),
            *(request.HTTPHandler(), request.HTTPSHandler(context=tls)),
            *(request.HTTPErrorProcessor(), request.HTTPDefaultErrorHandler()),
            request.HTTPRedirectHandler(),
        ):
            self.opener.add_handler(handler)

    def page_at(self, path: str) -> str | None:
        """The index and its projects, and nothing else that the password would open."""
        if project := _PROJECT.fullmatch(path):
            below = f"{self._mirror.path.rstrip('/')}/{project[1]}/"
            return self._mirror._replace(path=below).geturl()
        return self._mirror.geturl() if path == "/index/" else None

    def link_to(self, url: str, name: str) -> str:
        name = quote(unquote(name), safe="+!")
        address, digest = urldefrag(self._logins.take_from(url))
        path = f"/files/{self._aliases.setdefault(address, secrets.token_hex(8))}/{name}"
        self.files[path] = address
        self.files[f"{path}.metadata"] = re.sub(r"(?=\?)|$", ".metadata", address, count=1)
        return f"{path}#{digest}" if digest else path


class _Handler(BaseHTTPRequestHandler):
    server: _Relay

    def do_GET(self) -> None:
        relay, given = self.server, self.headers.get("Authorization", "")
        if not hmac.compare_digest(given.encode(), _basic(relay.login).encode()):
            self.send_error(401)
        elif url := relay.files.get(self.path) or relay.page_at(self.path):
            with suppress(OSError, HTTPException):  # uv reports a reply that is cut short.
                self._pass_on(url)
        else:
            self.send_error(403)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """uv reports what fails."""

    def _pass_on(self, url: str) -> None:
        headers = {name: self.headers[name] for name in _REQUEST_HEADERS if name in self.headers}
        outgoing = request.Request(url, headers=headers, method=self.command)
        try:
            reply = self.server.opener.open(outgoing, timeout=_SILENCE_SECONDS)
        except (OSError, ValueError) as error:
            self.send_error(error.code if isinstance(error, HTTPError) else 502)
            return
        with reply:
            (self._send_file if self.path in self.server.files else self._send_page)(reply)

    def _send_file(self, reply: HTTPResponse) -> None:
        self.send_response(reply.status)
        for name in filter(reply.headers.get, _FILE_HEADERS):
            self.send_header(name, reply.headers[name])
        self.end_headers()
        if self.command == "GET":
            shutil.copyfileobj(reply, self.wfile)

    def _send_page(self, reply: HTTPResponse) -> None:
        kind = reply.headers.get_content_type()
        try:
            page = with_other_links(reply.read(), kind, reply.url, self.server.link_to)
        except ValueError:
            self.send_error(502)
            return
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(page)


def _basic(login: str) -> str:
    user, _, password = map(unquote, login.partition(":"))
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"
