"""Who may use the server: the holder of the token, from this machine's own pages or programs."""

import asyncio
import hmac
import os
import re
import secrets
from collections.abc import Callable
from contextlib import suppress

import psutil
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nekohost.host import Host
from nekohost.server.manager.shell import manager_page
from nekohost.server.origins import Origins
from nekohost.server.web import error_response
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_optional_text, read_text, write_atomically
from nekohost.support.layout import Layout
from nekohost.support.process_tree import tree_of

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_COOKIE_SECONDS = 365 * 24 * 3600
_STATIC_PAGE = re.compile(r"/plugin/[^/]+/ui(/.*)?", re.DOTALL)
_PUBLIC = re.compile(
    rf"/health|/assets/.*|/plugin/[^/]+/ui-api/(locale|i18n/[^/]+)|{_STATIC_PAGE.pattern}",
    re.DOTALL,
)
_OPEN_TO_OWN_PROCESSES = re.compile(r"/plugin/([^/]+)/ui-api/(?:push|events)")


def load_token(layout: Layout) -> str:
    if token := os.environ.get("NEKOHOST_TOKEN", "").strip():
        return token
    if not read_optional_text(layout.token).strip():
        write_atomically(layout.token, secrets.token_urlsafe(32).encode())
    return read_text(layout.token).strip()


class Guard:
    """Stands before the applications of both ports, so that no route can forget it."""

    def __init__(
        self, main: ASGIApp, pages: Callable[[], ASGIApp], host: Host, token: str, origins: Origins
    ) -> None:
        self._main, self._pages = main, pages
        self._host = host
        self._token = token.encode()
        self._origins = origins
        # Cookies ignore ports: both of ours get this one, and two hosts may run at once.
        self._cookie = f"nekohost_{origins.main_port}"
        self._names = {
            port: {f"{name}:{port}".encode() for name in _LOOPBACK_NAMES}
            for port in (origins.main_port, origins.pages_port)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._main(scope, receive, send)
            return
        headers = dict(scope["headers"])
        on_pages = self._origins.is_pages(scope)
        reply = self._refuse_strangers(scope, headers)
        if headers.get(b"sec-fetch-mode") == b"navigate":
            reply = reply or self._move_to_proper_origin(scope, headers)
            send = _limit_framing(send, f"'self' {self._origins.main}" if on_pages else "'self'")
        reply = reply or await self._authenticate(scope, headers)
        await (reply or (self._pages() if on_pages else self._main))(scope, receive, send)

    def _refuse_strangers(self, scope: Scope, headers: dict[bytes, bytes]) -> Response | None:
        """Each port answers only its own origin, which keeps plugins' pages from management."""
        names = self._names[scope["server"][1]]
        if headers.get(b"host", b"").lower() not in names:
            return error_response(
                HostError(Code.FORBIDDEN, "Use 127.0.0.1 or localhost as the host.")
            )
        origin = headers.get(b"origin")
        if origin is None or origin.removeprefix(b"http://") in names:
            return None
        if origin == b"null" and _is_public(scope):  # A sandboxed panel, loading its files.
            return None
        return error_response(HostError(Code.FORBIDDEN, "Other sites may not use this host."))

    def _move_to_proper_origin(self, scope: Scope, headers: dict[bytes, bytes]) -> Response | None:
        """Also away from `localhost`: the two origins share the cookie only under one name."""
        is_page = self._origins.is_pages(scope) or _STATIC_PAGE.fullmatch(scope["path"])
        origin = self._origins.pages if is_page else self._origins.main
        if origin.encode() == b"http://" + headers[b"host"]:
            return None
        query = b"?" + scope["query_string"] if scope["query_string"] else b""
        return RedirectResponse(f"{origin}{(scope['raw_path'] + query).decode('latin-1')}")

    async def _authenticate(self, scope: Scope, headers: dict[bytes, bytes]) -> Response | None:
        scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and self._is_token(credentials):
            return None
        request = HTTPConnection(scope)
        if scope["path"] == "/" and self._is_token(request.query_params.get("token", "").encode()):
            return self._sign_in()
        if self._is_token(request.cookies.get(self._cookie, "").encode()) or _is_public(scope):
            return None
        if await self._is_from_own_process(scope):
            return None
        if headers.get(b"sec-fetch-mode") == b"navigate" and not self._origins.is_pages(scope):
            return manager_page(401)
        advice = "Open the link that `nekohost serve` printed, or send the token as a Bearer."
        return error_response(HostError(Code.UNAUTHORIZED, advice))

    def _is_token(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._token)

    def _sign_in(self) -> Response:
        response = RedirectResponse("/", 303)
        token = self._token.decode()
        response.set_cookie(self._cookie, token, _COOKIE_SECONDS, httponly=True, samesite="strict")
        return response

    async def _is_from_own_process(self, scope: Scope) -> bool:
        route = _OPEN_TO_OWN_PROCESSES.fullmatch(scope["path"])
        plugin = self._host.plugins.get(route[1]) if route else None
        if plugin is None or plugin.link.pid is None:
            return False
        ends = tuple(scope["client"]), tuple(scope["server"])
        return await asyncio.to_thread(_tree_holds_connection, plugin.link.pid, ends)


def _is_public(scope: Scope) -> bool:
    return scope.get("method") == "GET" and _PUBLIC.fullmatch(scope["path"]) is not None


def _tree_holds_connection(pid: int, ends: object) -> bool:
    """Whether the process, or one that it started, has the socket with these two addresses."""
    for process in tree_of(pid):
        with suppress(psutil.Error):  # It has just ended.
            if any((it.laddr, it.raddr) == ends for it in process.net_connections("tcp4")):
                return True
    return False


def _limit_framing(send: Send, ancestors: str) -> Send:
    policy = (b"content-security-policy", f"frame-ancestors {ancestors}".encode())

    async def send_with_policy(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message.get("headers", ()), policy]
        await send(message)

    return send_with_policy
