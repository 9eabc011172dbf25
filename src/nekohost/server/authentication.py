"""Who may use the routes of the manager's origin: the holder of a token, a session or a key."""

import re

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import Scope

from nekohost.host import Host
from nekohost.host.calls.callers import HTTP, Caller
from nekohost.server.callers import CALLER, is_navigation
from nekohost.server.credentials import DERIVED_KEY, Credentials, bearer_in, key_in_address, matches
from nekohost.server.exposure import Headers
from nekohost.server.guesses import UNGUESSABLE_LENGTH, Guesses
from nekohost.server.manager.shell import is_view, manager_page
from nekohost.server.plugin_processes import is_from_own_process
from nekohost.server.routes.mcp_servers import is_sign_in_callback
from nekohost.server.sign_in import sign_in, token_cookie_names, valid_token_cookies
from nekohost.server.tokens import Tokens, opens
from nekohost.support.errors import Code, HostError

STATIC_PAGE = re.compile(r"/plugin/([^/]+)/ui(/.*)?", re.DOTALL)
_PUBLIC = re.compile(
    r"/health|/ready|/assets/.*|/plugin-ui-sdk/display\.js"
    rf"|/plugin/[^/]+/ui-api/(locale|i18n/[^/]+)|{STATIC_PAGE.pattern}",
    re.DOTALL,
)


class Authentication:
    def __init__(self, host: Host, credentials: Credentials, tokens: Tokens, port: int) -> None:
        self._plugins = host.plugins
        self._credentials = credentials
        self._tokens = tokens
        self._port = port
        self._guesses = Guesses()

    async def admit(self, scope: Scope, headers: Headers, visitor: str | None) -> Response | None:
        """None lets the request through to its route. A `visitor`'s wrong guesses are counted."""
        credentials, bearer = self._credentials, bearer_in(headers)
        # Every other secret is the host's own making, and too long to guess.
        may_use_token = not (
            visitor
            and len(credentials.token) < UNGUESSABLE_LENGTH
            and self._guesses.must_wait(visitor)
        )
        if may_use_token and matches(bearer, credentials.token):
            return None
        token = self._tokens.find(bearer)
        if token and opens(token, scope["method"], scope["path"]):
            scope[CALLER] = Caller(HTTP.kind, token=token)
            return None
        if matches(bearer, credentials.cli_session) or matches(bearer, credentials.session):
            return None
        if is_public(scope) or is_sign_in_callback(scope):
            return None
        if token:
            message = f"The token {token.name!r} may only list and call plugins, and read its runs."
            raise HostError(Code.FORBIDDEN, message)
        request = HTTPConnection(scope)
        key = key_in_address(request)
        if matches(key, credentials.session) or matches(key, credentials.signature(scope["path"])):
            return None
        if welcome := sign_in(request, credentials, self._port, may_use_token=may_use_token):
            return welcome
        if may_use_token and valid_token_cookies(request, credentials):
            return None
        if await is_from_own_process(scope, self._plugins):
            return None
        if visitor and _is_guess(request, bearer):
            self._guesses.count(visitor)
        if is_navigation(headers) and scope["method"] == "GET":
            # It cannot bring the session. The page's script does the rest, or says how to sign in.
            return manager_page(stands_in=not is_view(scope["path"]))
        raise unauthorized()


def is_public(scope: Scope) -> bool:
    if scope["method"] == "HEAD":  # As many uptime monitors ask.
        return scope["path"] in ("/health", "/ready")
    return scope["method"] == "GET" and _PUBLIC.fullmatch(scope["path"]) is not None


def unauthorized() -> HostError:
    advice = "Run `nekohost open` to sign a browser in, or send the token as a Bearer."
    return HostError(Code.UNAUTHORIZED, advice)


def _is_guess(request: HTTPConnection, bearer: bytes) -> bool:
    """A manager whose session has ended is not guessing, and must be told to sign in again."""
    if bearer and not DERIVED_KEY.fullmatch(bearer):
        return True
    return "token" in request.query_params or bool(token_cookie_names(request))
