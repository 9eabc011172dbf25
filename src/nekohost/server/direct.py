"""A short way to the routes that carry calls.

FastAPI's middleware and dependency solving take longer than a whole call of an entry. These
routes use neither: they take only the request. They stay in their routers for OpenAPI's sake.
"""

from collections.abc import Iterable

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from nekohost.server.web import error_response
from nekohost.support.errors import HostError


class DirectRoutes:
    def __init__(self, routers: Iterable[APIRouter]) -> None:
        routes = (route for router in routers for route in router.routes)
        self._routes = [route for route in routes if isinstance(route, APIRoute)]

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> bool:
        """False if the request is for none of them."""
        for route in self._routes:
            found = route.path_regex.match(scope["path"])
            if found and scope["method"] in (route.methods or ()):
                scope["path_params"] = found.groupdict()
                try:
                    response = await route.endpoint(Request(scope, receive))
                except HostError as error:
                    response = error_response(error)
                except ClientDisconnect:
                    return True
                await response(scope, receive, send)
                return True
        return False
