"""`utils.internal_http_client`: a client for servers on this machine, which ignores proxies."""

import asyncio
from importlib import import_module
from typing import Any

_clients: dict[asyncio.AbstractEventLoop, Any] = {}


def get_internal_http_client() -> Any:
    """An `httpx.AsyncClient`. Each loop has its own, since connections belong to a loop."""
    for ended in [each for each in list(_clients) if each.is_closed()]:
        _clients.pop(ended, None)
    loop = asyncio.get_running_loop()
    if loop not in _clients or _clients[loop].is_closed:
        _clients[loop] = import_module("httpx").AsyncClient(trust_env=False)
    return _clients[loop]
