"""Who a request is from, on the routes that static pages share with programs."""

from fastapi import Request

from nekohost.host.calls.callers import HTTP, Caller

PAGE = "nekohost.page"
"""The key in a request's scope of its `Caller`, if it has come to a plugin's own origin."""


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope.get(PAGE, HTTP)
    return caller
