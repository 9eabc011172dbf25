"""A host that starts no plugin, for a command that finds none running on its data folder."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from nekohost.cli.client import Client, HostHasStartedError
from nekohost.host import Host
from nekohost.host.install.downloads import Download
from nekohost.host.install.installer import Installed
from nekohost.host.install.staging import install_libraries, unpacked
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout

_WAIT_FOR_FOLDER_SECONDS = 10


@asynccontextmanager
async def idle_host(layout: Layout) -> AsyncIterator[Host]:
    """It waits a little for the folder, since another such command holds it for a moment only.

    If a host that is starting holds it, this raises `HostHasStartedError` once that one serves.
    """
    host, deadline = Host(data=layout.root), time.monotonic() + _WAIT_FOR_FOLDER_SECONDS
    try:
        while True:
            try:
                await host.open(start=False)
                break
            except HostError as error:
                if error.code != Code.CONFLICT or time.monotonic() > deadline:
                    raise
            if Client.find(layout):
                raise HostHasStartedError
            await asyncio.sleep(0.05)
        yield host
    finally:
        await host.close()


async def install_alone(
    layout: Layout,
    source: Path | Download,
    report: Callable[[str], None],
    *,
    accept_rights: bool = False,
) -> list[Installed]:
    """Libraries may take minutes, so the folder is not locked meanwhile."""
    async with unpacked(layout, source, None) as package:
        async with idle_host(layout) as host:
            plan = await host.installer.check(package, accept_rights)
        await install_libraries(layout, package, plan, report)
        async with idle_host(layout) as host:
            return await host.installer.install_staged(package, report, accept_rights)
