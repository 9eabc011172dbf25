"""`--debug`, which `serve` and `call` share."""

import argparse
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from nekohost.support.errors import Code, HostError

if TYPE_CHECKING:
    from nekohost.host import Host

DEBUG_PORT = 5678


def add_debug_port(command: argparse.ArgumentParser) -> None:
    about = "where --debug listens, on 127.0.0.1 only (default: %(default)s; 0 picks a free one)"
    command.add_argument("--debug-port", type=int, default=DEBUG_PORT, metavar="PORT", help=about)


@asynccontextmanager
async def debugging(host: "Host", plugin_id: str | None, port: int) -> AsyncIterator[None]:
    """Each start of that plugin, if one is named, waits for an editor to attach."""
    if plugin_id is None:
        yield
        return
    from nekohost.host.services.debugging.port import DebugPort
    from nekohost.wire.messages import DEBUG_VARIABLE

    host.environ[DEBUG_VARIABLE] = plugin_id
    host.services.debugging.port = debug_port = DebugPort(plugin_id)
    with host.signals.plugin_changed.connected(debug_port.on_plugin_changed):
        async with debug_port.listening(port):
            yield


def start_debugged(host: "Host", plugin_id: str | None) -> None:
    """Whatever its `auto_start` says. Raises `HostError` if it does not run on this host."""
    if plugin_id is None:
        return
    plugin = host.plugins.get(plugin_id)
    if plugin is None or plugin.node:
        known = ", ".join(each.id for each in host.plugins if not each.node) or "none"
        message = f"--debug takes the id of a plugin on this machine ({known}), not {plugin_id!r}."
        raise HostError(Code.PLUGIN_NOT_FOUND, message)
    plugin.always_starts = True
    host.start_wanted([plugin])
