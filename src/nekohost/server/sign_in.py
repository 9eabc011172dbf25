"""Signing in by a link, and the routes that hand out links and keys."""

import re
from urllib.parse import unquote

from fastapi import APIRouter, Request
from msgspec import Struct
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response

from nekohost.server.callers import remote_origin
from nekohost.server.credentials import CODE_SECONDS, Credentials, matches
from nekohost.server.manager.shell import is_view, manager_page
from nekohost.server.replies import replies
from nekohost.server.web import Json, NamedPlugin
from nekohost.wire.rights import NETWORK

_COOKIE = re.compile(r"nekohost_\d+")
_COOKIE_SECONDS = 365 * 24 * 3600
_MAX_COOKIES = 20
"""Each is a guess at the token."""
_NO_STORE = {"Cache-Control": "no-store"}

router = APIRouter(tags=["Access"])


class SignInLink(Struct):
    url: str
    public_url: str | None
    """The same link for another machine, if one can reach the host."""
    expires_in: int


class Signature(Struct):
    key: str


class PageAccess(Struct):
    """What the manager needs to open a plugin's static pages."""

    origin: str
    """If it is the manager's own, the pages are sandboxed there."""
    key: str
    inherits_from: str | None
    """The origin whose `localStorage` they begin with."""
    network: bool
    build: str
    """It changes when the plugin's code may have."""


@router.post("/api/sign-in-links")
@replies(SignInLink)
async def create_link(request: Request) -> Json:
    """A link that signs one browser in, within `expires_in` seconds."""
    state = request.app.state
    link = f"/?code={state.credentials.issue_code()}"
    here = remote_origin(request) or state.origins.main
    public = state.exposure.url_for_others(state.origins.main_port)
    return Json(SignInLink(here + link, public and public + link, CODE_SECONDS))


@router.get("/api/signature")
@replies(Signature)
async def get_signature(path: str, request: Request) -> Json:
    """With `?nekohost_key=<key>`, a GET of `path` needs no token. For images and downloads."""
    return Json(Signature(request.app.state.credentials.signature(unquote(path))), 200, _NO_STORE)


@router.post("/api/plugins/{plugin_id}/page-access")
@replies(PageAccess)
async def open_pages(plugin: NamedPlugin, request: Request) -> Json:
    """The `origin` of the plugin's static pages, and the `key` that they send there."""
    state, remote = request.app.state, remote_origin(request)
    origin, keys = remote or await state.origins.of_plugin(plugin.id), state.credentials
    return Json(
        PageAccess(
            origin=origin,
            key=keys.sandbox_key(plugin.id) if remote else keys.page_key(plugin.id, origin),
            inherits_from=None if remote else state.origins.inherited_by(plugin.id),
            network=plugin.rights.allows(NETWORK),
            build=f"{plugin.version} {plugin.link.pid}",
        )
    )


def sign_in(
    request: HTTPConnection, credentials: Credentials, port: int, *, may_use_token: bool
) -> Response | None:
    """The reply to a request that signs in, or None if this one does not.

    A browser gets the session, and gives up the token's cookie if the first release set one. Only
    a program on this machine that is no browser gets that cookie.
    """
    path, headers = request.scope["path"], request.headers
    if request.scope["method"] != "GET":
        return None
    query = request.query_params if path == "/" else {}
    by_token = may_use_token and matches(query.get("token", ""), credentials.token)
    response: Response
    is_program = "sec-fetch-site" not in headers and "text/html" not in headers.get("accept", "")
    if is_program and not remote_origin(request):
        if not by_token:
            return None
        response = RedirectResponse("/", 303)
        name, token = f"nekohost_{port}", credentials.token
        response.set_cookie(name, token, _COOKIE_SECONDS, httponly=True, samesite="strict")
        return response
    cookies = valid_token_cookies(request, credentials) if may_use_token else []
    by_cookie = cookies and headers.get("sec-fetch-dest") == "document" and is_view(path)
    if not (credentials.redeem_code(query.get("code", "")) or by_token or by_cookie):
        return None
    response = manager_page(session=credentials.session)
    for name in cookies:
        response.delete_cookie(name)
    return response


def token_cookie_names(request: HTTPConnection) -> list[str]:
    """There is one for each port that the host has had. They count only on 127.0.0.1."""
    names = () if remote_origin(request) else request.cookies
    return [name for name in names if _COOKIE.fullmatch(name)][:_MAX_COOKIES]


def valid_token_cookies(request: HTTPConnection, credentials: Credentials) -> list[str]:
    named = token_cookie_names(request)
    return [name for name in named if matches(request.cookies[name], credentials.token)]
