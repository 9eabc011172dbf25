"""The routes that a plugin's own processes may use without a token, as they do in N.E.K.O."""

import asyncio
import re
from contextlib import suppress

import psutil
from starlette.types import Scope

from nekohost.host.plugins.catalog import Catalog
from nekohost.support.process_tree import tree_of
from nekohost.wire.rights import MODEL

_FOR_THE_NAMED_PLUGIN = re.compile(
    r"/plugin/([^/]+)/ui-api/(?:push|events)|/api/model-config/plugins/([^/]+)/bindings"
)
_FOR_USERS_OF_MODELS = "/api/model-config/slots"


async def is_from_own_process(scope: Scope, catalog: Catalog) -> bool:
    """Whether it is such a route, and a process of a plugin that may use it has connected."""
    if route := _FOR_THE_NAMED_PLUGIN.fullmatch(scope["path"]):
        plugins = [catalog.get(route[1] or route[2])]
    elif scope["path"] == _FOR_USERS_OF_MODELS:
        plugins = [each for each in catalog if each.rights.allows(MODEL)]
    else:
        return False
    pids = [each.link.pid for each in plugins if each and each.link.pid]
    ends = tuple(scope["client"]), tuple(scope["server"])
    return await asyncio.to_thread(any, (_tree_holds_connection(pid, ends) for pid in pids))


def _tree_holds_connection(pid: int, ends: object) -> bool:
    """Whether the process, or one that it started, has the socket with these two addresses."""
    for process in tree_of(pid):
        with suppress(psutil.Error):  # It has just ended.
            if any((it.laddr, it.raddr) == ends for it in process.net_connections("tcp4")):
                return True
    return False
