"""Who a request is from. `Guard` finds that out, and routes ask here."""

from starlette.requests import HTTPConnection

from nekohost.host.calls.callers import HTTP, Caller, Token

CALLER = "nekohost.caller"
"""The key in a request's scope of its `Caller`, if that is a static page or a named token."""
REMOTE_ORIGIN = "nekohost.remote_origin"


def caller_of(request: HTTPConnection) -> Caller:
    caller: Caller = request.scope.get(CALLER, HTTP)
    return caller


def remote_origin(request: HTTPConnection) -> str | None:
    """The origin by which the request has reached the host, unless that is 127.0.0.1."""
    origin: str | None = request.scope.get(REMOTE_ORIGIN)
    return origin


def is_navigation(headers: dict[bytes, bytes]) -> bool:
    """Without TLS, a browser sends Sec-Fetch-Mode only to its own machine."""
    mode = headers.get(b"sec-fetch-mode")
    return b"upgrade-insecure-requests" in headers if mode is None else mode == b"navigate"


def token_of(request: HTTPConnection) -> Token | None:
    """The named token that the request has brought. The owner's requests have none."""
    return caller_of(request).token
