"""The rules of each origin: who may send to it, and which policy its replies carry.

On 127.0.0.1, the manager has the main port and each plugin's pages have another. Under a public
name they all share one origin, and the pages are sandboxed. `Authentication` checks tokens.
"""

import re
from collections.abc import Callable

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nekohost.host import Host
from nekohost.host.calls.callers import Caller, CallerKind
from nekohost.server.authentication import STATIC_PAGE, Authentication, is_public, unauthorized
from nekohost.server.callers import CALLER, VISIT, is_navigation
from nekohost.server.credentials import Credentials, bearer_in, key_in_address, matches
from nekohost.server.exposure import Exposure, Headers, Visit
from nekohost.server.origins import Origins
from nekohost.server.pages.documents import HANDOVER, PRELUDE, STORAGE, handover_page, page_script
from nekohost.server.pages.files import site_of
from nekohost.server.pages.offline import NO_DNS_PREFETCH, is_offline, offline_headers
from nekohost.server.pages.sandbox import SHARING, preflight, sandbox_policy
from nekohost.server.tokens import Tokens
from nekohost.server.web import error_response
from nekohost.support.errors import Code, HostError

_OF_A_PLUGIN = re.compile(r"/plugin/([^/]+)/")
_OTHER_NAMES = "Behind a proxy, pass on the Host header and give `serve` the --public-url."
_POLICY = b"content-security-policy"
_FOR_MAIN_DOCUMENTS = [(_POLICY, b"frame-ancestors 'self'"), NO_DNS_PREFETCH]


class Guard:
    """Stands before the applications of every origin, so that no route can forget it."""

    def __init__(
        self,
        main: ASGIApp,
        pages: Callable[[], ASGIApp],
        host: Host,
        credentials: Credentials,
        tokens: Tokens,
        origins: Origins,
        exposure: Exposure,
    ) -> None:
        self._main, self._pages = main, pages
        self._host = host
        self._credentials = credentials
        self._origins = origins
        self._exposure = exposure
        self._authentication = Authentication(host, credentials, tokens, origins.main_port)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._main(scope, receive, send)
            return
        headers, visit = dict(scope["headers"]), None
        if self._exposure.is_open and scope["server"][1] == self._origins.main_port:
            try:
                visit = self._exposure.visit(scope, headers)
            except HostError as error:
                await error_response(error)(scope, receive, send)
                return
        if visit:
            await self._serve_visit(visit, scope, headers, receive, send)
        else:
            await self._serve_local(scope, headers, receive, send)

    async def _serve_local(
        self, scope: Scope, headers: Headers, receive: Receive, send: Send
    ) -> None:
        """Here each plugin's pages have a port, and so an origin, of their own."""
        origin, reply = self._origins.at(scope), None
        on_main = origin == self._origins.main
        # A proxy that adds no header looks like a local program.
        visitor = "this machine" if self._exposure.is_open else None
        if not on_main:
            send = _with_headers(send, self._page_headers(scope))
        elif is_navigation(headers):
            send = _with_headers(send, _FOR_MAIN_DOCUMENTS)
        try:
            self._refuse_strangers(scope, headers, origin)
            if is_navigation(headers):
                reply = await self._move_to_proper_origin(scope, headers, origin)
            if reply is None and on_main:
                reply = await self._authentication.admit(scope, headers, visitor)
            elif reply is None:
                reply = self._admit_to_pages(scope, headers)
        except HostError as error:
            reply = error_response(error)
        await (reply or (self._main if on_main else self._pages()))(scope, receive, send)

    async def _serve_visit(
        self, visit: Visit, scope: Scope, headers: Headers, receive: Receive, send: Send
    ) -> None:
        """The manager and every plugin's pages share its origin. See pages/sandbox.py."""
        scope[VISIT], scope["scheme"] = visit, visit.origin.partition(":")[0]
        sender, own = headers.get(b"origin"), visit.origin.encode()
        page = STATIC_PAGE.fullmatch(scope["path"]) if is_public(scope) else None
        plugin_id = page[1] if page else self._credentials.plugin_with(_page_key(scope, headers))
        if plugin_id or sender == b"null":
            send = _with_headers(send, self._sandbox_headers(plugin_id or "", visit.origin))
        elif is_navigation(headers):
            send = _with_headers(send, _FOR_MAIN_DOCUMENTS)
        app: ASGIApp | None = None
        try:
            if sender not in (None, own, b"null"):
                raise _foreign_site()
            if scope["method"] == "GET" and scope["path"] in (PRELUDE, STORAGE):
                app = page_script(scope["path"])
            elif plugin_id:
                self._admit_page(scope, plugin_id)
                app = self._pages()
            elif sender != b"null":
                app = await self._authentication.admit(scope, headers, visit.visitor)
            elif scope["method"] == "OPTIONS":
                app = preflight(headers)
            elif not is_public(scope):
                raise _foreign_site()
        except HostError as error:
            app = error_response(error)
        await (app or self._main)(scope, receive, send)

    def _refuse_strangers(self, scope: Scope, headers: Headers, origin: str) -> None:
        """Each origin answers only itself, which keeps plugins' pages from management."""
        own = origin.encode()
        names = own, own.replace(b"127.0.0.1", b"localhost")
        if b"http://" + headers.get(b"host", b"").lower() not in names:
            raise HostError(
                Code.FORBIDDEN, f"Use 127.0.0.1 or localhost as the host. {_OTHER_NAMES}"
            )
        sender = headers.get(b"origin")
        if sender is None or sender in names:
            return
        # A sandboxed panel, which has no origin, or a static page may load what is public.
        is_plugin = sender == b"null" or self._origins.is_of_a_plugin(sender.decode("latin-1"))
        if not (is_plugin and is_public(scope)):
            raise _foreign_site()

    async def _move_to_proper_origin(
        self, scope: Scope, headers: Headers, origin: str
    ) -> Response | None:
        """Also away from `localhost`, which has another `localStorage` than 127.0.0.1."""
        page = STATIC_PAGE.fullmatch(scope["path"])
        if page and site_of(self._host.plugins[page[1]]):
            origin = await self._origins.of_plugin(page[1])
        if origin.encode() == b"http://" + headers[b"host"]:
            return None
        return _redirect(scope, origin)

    def _admit_to_pages(self, scope: Scope, headers: Headers) -> Response | None:
        path, plugin_id = scope["path"], self._origins.plugin_at(scope)
        if scope["method"] == "GET" and path in (HANDOVER, PRELUDE):
            main = self._origins.main
            return handover_page(main) if path == HANDOVER else page_script(path)
        if plugin_id is None:
            raise HostError(Code.NOT_FOUND, "Each plugin's pages now have an origin of their own.")
        if is_public(scope):
            self._admit_page(scope, plugin_id)
            named = _OF_A_PLUGIN.match(path)
            if b"service-worker" in headers and is_offline(self._host, plugin_id):
                # It could make up pages that have no policy.
                raise HostError(Code.FORBIDDEN, "A service worker needs the right network.")
            # Another plugin's file must never become a document or a worker of this origin.
            is_foreign = named and named[1] != plugin_id
            return _redirect(scope, self._origins.main) if is_foreign else None
        key = self._credentials.page_key(plugin_id, self._origins.at(scope))
        given = _page_key(scope, headers)
        if not (matches(given, key) or matches(bearer_in(headers), self._credentials.token)):
            raise unauthorized()
        self._admit_page(scope, plugin_id)
        return None

    def _admit_page(self, scope: Scope, plugin_id: str) -> None:
        scope[CALLER] = page = Caller(CallerKind.PAGE, plugin_id)
        if (named := _OF_A_PLUGIN.match(scope["path"])) and not is_public(scope):
            self._host.access.check_reach(page, named[1])

    def _page_headers(self, scope: Scope) -> list[tuple[bytes, bytes]]:
        """For every reply of the origin, since a page can run its code in any of them."""
        main, plugin_id = self._origins.main, self._origins.plugin_at(scope)
        headers = [(_POLICY, f"frame-ancestors 'self' {main}".encode())]
        if plugin_id and is_offline(self._host, plugin_id):
            headers += offline_headers(plugin_id, main)
        return headers

    def _sandbox_headers(self, plugin_id: str, origin: str) -> list[tuple[bytes, bytes]]:
        offline = is_offline(self._host, plugin_id)
        headers = [(_POLICY, sandbox_policy(popups=not offline)), *SHARING.items()]
        return headers + offline_headers(plugin_id, origin) if offline else headers


def _page_key(scope: Scope, headers: Headers) -> str:
    if given := headers.get(b"x-nekohost-key"):
        return given.decode("latin-1")
    return key_in_address(HTTPConnection(scope)) if scope["query_string"] else ""


def _foreign_site() -> HostError:
    return HostError(Code.FORBIDDEN, "Other sites may not use this host.")


def _redirect(scope: Scope, origin: str) -> Response:
    query = b"?" + scope["query_string"] if scope["query_string"] else b""
    return RedirectResponse(f"{origin}{(scope['raw_path'] + query).decode('latin-1')}")


def _with_headers(send: Send, added: list[tuple[bytes, bytes]]) -> Send:
    """They replace the reply's own, except for policies, of which a browser applies each."""
    replaced = {name for name, _ in added} - {_POLICY}

    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            kept = (each for each in message.get("headers", ()) if each[0] not in replaced)
            message["headers"] = [*kept, *added]
        await send(message)

    return send_with_headers
