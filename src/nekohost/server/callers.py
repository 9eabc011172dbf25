"""Who a request is from. `Guard` finds that out, and routes ask here."""

from starlette.requests import HTTPConnection

from nekohost.host.calls.callers import HTTP, Caller, Token
from nekohost.server.exposure import Headers, Visit

CALLER = "nekohost.caller"
"""The key in a request's scope of its `Caller`, if that is a static page or a named token."""
VISIT = "nekohost.visit"
"""The key of its `Visit`, unless it has come straight to 127.0.0.1."""


def caller_of(request: HTTPConnection) -> Caller:
    caller: Caller = request.scope.get(CALLER, HTTP)
    return caller


def remote_origin(request: HTTPConnection) -> str | None:
    """The origin by which the request has reached the host, unless that is 127.0.0.1."""
    visit: Visit | None = request.scope.get(VISIT)
    return visit.origin if visit else None


def address_of(request: HTTPConnection) -> str:
    """The sender's IP address, and not that of a proxy in between."""
    visit: Visit | None = request.scope.get(VISIT)
    return visit.address if visit else str(request.scope["client"][0])


def is_navigation(headers: Headers) -> bool:
    """Without TLS, a browser sends Sec-Fetch-Mode only to its own machine."""
    mode = headers.get(b"sec-fetch-mode")
    return b"upgrade-insecure-requests" in headers if mode is None else mode == b"navigate"


def token_of(request: HTTPConnection) -> Token | None:
    """The named token that the request has brought. The owner's requests have none."""
    return caller_of(request).token
