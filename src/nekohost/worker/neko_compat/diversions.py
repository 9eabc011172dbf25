"""Requests for N.E.K.O's servers are answered inside the plugin's process.

No port is opened: a real N.E.K.O may have it, and any program could ask there with this plugin's
rights. So this works for the clients that are adapted here, as each is imported.
"""

import io
import json
import sys
from collections.abc import Callable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, TypeAlias

from nekohost.wire.messages import Table

SERVER_PORTS = {"MAIN_SERVER_PORT": 48911, "MEMORY_SERVER_PORT": 48912, "TOOL_SERVER_PORT": 48915}
_ORIGINS = tuple(
    f"http://{host}:{port}/"
    for host in ("127.0.0.1", "localhost")
    for port in SERVER_PORTS.values()
)

Answer: TypeAlias = Callable[[str, str], tuple[int, Table]]
"""From a method and a URL to a status and a JSON body."""


def divert_servers(answer: Answer) -> None:
    for name in _ADAPTERS.keys() & sys.modules.keys():
        _ADAPTERS[name](sys.modules[name], answer)
    sys.meta_path.insert(0, _AdaptOnImport(answer))


def divert_httpx(httpx: ModuleType, origins: str | tuple[str, ...], transport: object) -> None:
    """Has every client use `transport` for these addresses, past any proxy."""

    def diverted(usual: Callable[..., Any]) -> Callable[..., Any]:
        return lambda self, url: transport if str(url).startswith(origins) else usual(self, url)

    for client in (httpx.Client, httpx.AsyncClient):
        client._transport_for_url = diverted(client._transport_for_url)


def _adapt_httpx(httpx: ModuleType, answer: Answer) -> None:
    def respond(request: Any) -> Any:
        status, body = answer(request.method, str(request.url))
        return httpx.Response(status, json=body)

    divert_httpx(httpx, _ORIGINS, httpx.MockTransport(respond))


def _adapt_urllib(urllib: ModuleType, answer: Answer) -> None:
    usual = urllib.HTTPHandler.http_open

    def http_open(handler: object, request: Any) -> Any:
        if not request.full_url.startswith(_ORIGINS):
            return usual(handler, request)
        status, body = answer(request.get_method(), request.full_url)
        headers = urllib.email.message_from_string("Content-Type: application/json")
        content = io.BytesIO(json.dumps(body).encode())
        response = urllib.addinfourl(content, headers, request.full_url, int(status))
        response.msg = response.reason = body.get("error", "OK")
        return response

    urllib.HTTPHandler.http_open = http_open


_ADAPTERS = {"httpx": _adapt_httpx, "urllib.request": _adapt_urllib}


class _AdaptOnImport(MetaPathFinder):
    def __init__(self, answer: Answer) -> None:
        self._answer = answer

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _ADAPTERS else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _AdaptingLoader(name, spec.loader.path, self._answer)
        return spec


class _AdaptingLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, answer: Answer) -> None:
        super().__init__(name, path)
        self._answer = answer

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _ADAPTERS[self.name](module, self._answer)
