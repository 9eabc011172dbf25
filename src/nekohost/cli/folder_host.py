"""A temporary host for a command that is given a plugin's folder instead of an id."""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from nekohost.cli.debugging import debugging
from nekohost.cli.terminal import printable
from nekohost.host import Host, Plugin
from nekohost.host.services.debugging.terminal import Terminal
from nekohost.models.gateway import offering_models
from nekohost.support.log_files import format_line


@asynccontextmanager
async def running_alone(
    folder: str,
    data: str | None,
    allow: Sequence[str] = (),
    *,
    debug_port: int | None = None,
    terminal: Terminal | None = None,
) -> AsyncIterator[tuple[Host, Plugin]]:
    """Its log goes to stderr: with scratch data, there is no other."""
    with tempfile.TemporaryDirectory(prefix="nekohost-", ignore_cleanup_errors=True) as scratch:
        host = Host(folder, data=data or scratch)
        host.services.debugging.terminal = terminal
        async with AsyncExitStack() as parts:
            parts.enter_context(host.signals.logged.connected(lambda it: show(format_line(it[1]))))
            try:
                await host.open(start=False)
                plugin = next(each for each in host.plugins if each.always_starts)
                if allow:
                    await host.allow(plugin.id, *allow)
                if debug_port is not None:
                    await parts.enter_async_context(debugging(host, plugin.id, debug_port))
                async with offering_models(host):
                    host.start_wanted()
                    await host.ready()
                    yield host, plugin
            except asyncio.CancelledError:
                if terminal:
                    terminal.close()
                raise
            finally:
                await host.close()


def show(text: str) -> None:
    """On stderr, since stdout is for the command's result."""
    print(printable(text), end="", file=sys.stderr, flush=True)
