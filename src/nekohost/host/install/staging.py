"""Getting a package ready to install. Nothing that is installed changes, so it needs no lock."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from nekohost.host.confinement.policies import Confinement, Tenant
from nekohost.host.install.downloads import Download
from nekohost.host.install.plan import InstallPlan
from nekohost.host.libraries import prepare_libraries
from nekohost.host.packages.archive import refusal, sha256_of
from nekohost.host.packages.origin import Origin
from nekohost.host.packages.source import Package, unpack
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.phrases import phrased
from nekohost.support.scratch import slow_scratch_folder
from nekohost.support.tasks import run_to_end
from nekohost.wire.rights import Rights


@asynccontextmanager
async def unpacked(
    layout: Layout, source: Path | Download, label: str | None
) -> AsyncIterator[Package]:
    """A checked copy of `source`, which lasts as long as the block. Errors call it `label`."""
    async with slow_scratch_folder(layout.installations) as scratch:
        if isinstance(source, Download):
            yield await run_to_end(asyncio.to_thread(_unpack_download, source, scratch))
        else:
            yield await run_to_end(asyncio.to_thread(_unpack_local, source, scratch, label))


async def install_libraries(
    layout: Layout, package: Package, plan: InstallPlan, report: Callable[[str], None]
) -> None:
    for each, planned in zip(package.plugins, plan.plugins, strict=True):
        confinement = Confinement(layout, Tenant(each.id, each.folder, Rights(planned.granted)))
        await prepare_libraries(
            each.id, each.folder, layout.environments, report, retry=True, confinement=confinement
        )


def _unpack_local(source: Path, scratch: Path, label: str | None) -> Package:
    package = unpack(source, scratch, label)
    name = (label or str(source)).encode(errors="replace").decode()
    sha256 = None if package.kind == "folder" else sha256_of(source)
    return replace(package, origin=Origin("file", name, sha256))


def _unpack_download(download: Download, scratch: Path) -> Package:
    name, promised, plugin_id = download.origin.source, download.payload_hash, download.update_of
    package = replace(unpack(download.file, scratch, name), origin=download.origin)
    if promised and package.payload_hash and promised.lower() != package.payload_hash:
        reason = f"its payload hash is {package.payload_hash}, and should be {promised[:64]}"
        raise refusal(name, reason, "wrong_hash")
    if plugin_id is None:
        return package
    if not (wanted := [each for each in package.plugins if each.id == plugin_id]):
        other = ", ".join(each.id for each in package.plugins)
        message = (
            f"The update of {plugin_id} is refused: the package from {name} has another id, "
            f"{other}. Nothing has changed."
        )
        raise HostError(Code.CONFLICT, phrased(message, "other_id", plugin=plugin_id, other=other))
    return replace(package, plugins=wanted, is_update=True)
