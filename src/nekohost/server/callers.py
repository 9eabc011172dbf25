"""Who a request is from. `Guard` finds that out, and routes ask here."""

from starlette.requests import HTTPConnection

from nekohost.host.calls.callers import HTTP, Caller, Token

CALLER = "nekohost.caller"
"""The key in a request's scope of its `Caller`, if that is a static page or a named token."""


def caller_of(request: HTTPConnection) -> Caller:
    caller: Caller = request.scope.get(CALLER, HTTP)
    return caller


def token_of(request: HTTPConnection) -> Token | None:
    """The named token that the request has brought. The owner's requests have none."""
    return caller_of(request).token
