"""Who may use the server: the holder of the token, from this machine's own pages or programs."""

import hmac
import os
import secrets

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from nekohost.host import HostError
from nekohost.host.files import read_text, write_atomically
from nekohost.layout import Layout
from nekohost.server.web import error_response

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_COOKIE_SECONDS = 365 * 24 * 3600


def load_token(layout: Layout) -> str:
    if token := os.environ.get("NEKOHOST_TOKEN", "").strip():
        return token
    if not (layout.token.exists() and read_text(layout.token).strip()):
        write_atomically(layout.token, secrets.token_urlsafe(32).encode())
    return read_text(layout.token).strip()


class Guard:
    """Stands before the application, so that no route can forget it."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        self._cookie = f"nekohost_{port}"  # Cookies ignore ports, and two hosts may run at once.
        self._hosts = {f"{name}:{port}".encode() for name in _LOOPBACK_NAMES}
        self._origins = {b"http://" + host for host in self._hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._intercept(scope)
        await (refusal or self._app)(scope, receive, send)

    def _intercept(self, scope: Scope) -> Response | None:
        headers = dict(scope["headers"])
        if headers.get(b"host", b"").lower() not in self._hosts:
            return error_response(HostError("FORBIDDEN", "Use 127.0.0.1 or localhost as the host."))
        origin = headers.get(b"origin")
        if origin is not None and origin not in self._origins:
            return error_response(HostError("FORBIDDEN", "Other sites may not use this host."))
        scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and self._is_token(credentials):
            return None

        request = HTTPConnection(scope)
        if scope["path"] == "/" and self._is_token(request.query_params.get("token", "").encode()):
            return self._sign_in()
        if self._is_token(request.cookies.get(self._cookie, "").encode()) or _is_public(scope):
            return None
        advice = "Open the link that `nekohost serve` printed, or send the token as a Bearer."
        return error_response(HostError("UNAUTHORIZED", advice))

    def _is_token(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._token)

    def _sign_in(self) -> Response:
        response = RedirectResponse("/", 303)
        token = self._token.decode()
        response.set_cookie(self._cookie, token, _COOKIE_SECONDS, httponly=True, samesite="strict")
        return response


def _is_public(scope: Scope) -> bool:
    path: str = scope["path"]
    return scope.get("method") == "GET" and (path == "/health" or path.startswith("/assets/"))
