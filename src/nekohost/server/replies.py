"""The type of each route's reply, for /openapi.json and for the manager's TypeScript."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import msgspec
from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute

from nekohost.wire.messages import Table

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

_declared: dict[object, tuple[Any, ...]] = {}


def replies(*types: Any) -> Callable[[Endpoint], Endpoint]:
    """Declare that a route's reply, or each message of its stream, is one of `types`.

    It goes under the router's decorator, and changes nothing about how the route is served.
    """

    def declare(endpoint: Endpoint) -> Endpoint:
        _declared[endpoint] = types
        return endpoint

    return declare


def declared_replies(routes: Iterable[BaseRoute]) -> Iterator[tuple[str, str, tuple[Any, ...]]]:
    """The path, method and reply types of each route that declares them."""
    for route in iter_route_contexts(list(routes)):
        if types := _declared.get(route.endpoint):
            for method in route.methods or ():
                yield str(route.path_format), method.lower(), types


def describe_replies(document: Table, routes: Iterable[BaseRoute]) -> None:
    """Add the declared types to an OpenAPI document."""
    paths = document["paths"]
    declared = [each for each in declared_replies(routes) if each[1] in paths.get(each[0], ())]
    every = list(dict.fromkeys(each for *_, types in declared for each in types))
    schemas, components = msgspec.json.schema_components(
        every, ref_template="#/components/schemas/{name}"
    )
    schema_of = dict(zip(every, schemas, strict=True))
    document.setdefault("components", {}).setdefault("schemas", {}).update(components)
    for path, method, types in declared:
        choices = [schema_of[each] for each in types]
        for content in paths[path][method]["responses"]["200"]["content"].values():
            content["schema"] = choices[0] if len(choices) == 1 else {"anyOf": choices}
