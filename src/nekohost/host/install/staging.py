"""Getting a package ready to install. Nothing that is installed changes, so it needs no lock."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from nekohost.host.confinement.policies import Confinement, Tenant
from nekohost.host.install.plan import InstallPlan
from nekohost.host.libraries import prepare_libraries
from nekohost.host.packages.source import Package, unpack
from nekohost.support.layout import Layout
from nekohost.support.scratch import scratch_folder
from nekohost.support.tasks import run_to_end
from nekohost.wire.rights import Rights


@asynccontextmanager
async def unpacked(layout: Layout, source: Path, label: str | None) -> AsyncIterator[Package]:
    """A checked copy of `source`, which lasts as long as the block. Errors call it `label`."""
    with ExitStack() as cleanup:
        scratch = cleanup.enter_context(scratch_folder(layout.installations))
        try:
            yield await run_to_end(asyncio.to_thread(unpack, source, scratch, label))
        finally:
            await run_to_end(asyncio.to_thread(cleanup.close))


async def install_libraries(
    layout: Layout, package: Package, plan: InstallPlan, report: Callable[[str], None]
) -> None:
    for each, planned in zip(package.plugins, plan.plugins, strict=True):
        confinement = Confinement(layout, Tenant(each.id, each.folder, Rights(planned.granted)))
        await prepare_libraries(
            each.id, each.folder, layout.environments, report, retry=True, confinement=confinement
        )
