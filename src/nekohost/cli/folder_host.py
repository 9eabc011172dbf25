"""A temporary host for a command that is given a plugin's folder instead of an id."""

import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from nekohost.host import Host, Plugin
from nekohost.models.gateway import offering_models
from nekohost.support.log_files import format_line


@asynccontextmanager
async def running_alone(
    folder: str, data: str | None, allow: Sequence[str] = ()
) -> AsyncIterator[tuple[Host, Plugin]]:
    """Its log goes to stderr: with scratch data, there is no other."""
    with tempfile.TemporaryDirectory(prefix="nekohost-", ignore_cleanup_errors=True) as scratch:
        host = Host(folder, data=data or scratch)
        with host.signals.logged.connected(lambda logged: sys.stderr.write(format_line(logged[1]))):
            try:
                await host.open(start=False)
                plugin = next(each for each in host.plugins if each.always_starts)
                if allow:
                    await host.allow(plugin.id, *allow)
                async with offering_models(host):
                    host.start_wanted()
                    await host.ready()
                    yield host, plugin
            finally:
                await host.close()
