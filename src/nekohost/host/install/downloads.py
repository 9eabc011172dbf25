"""Fetching a package, and checking that it is the one that was promised."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from nekohost.host.install.sources import parse_source, source_of_updates
from nekohost.host.install.sources.release import MAX_DOWNLOAD_SECONDS, Release, Report, Source
from nekohost.host.install.versions import Versions
from nekohost.host.packages.archive import refusal, sha256_of
from nekohost.host.packages.origin import Origin
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.phrases import phrased
from nekohost.support.scratch import slow_scratch_folder
from nekohost.support.tasks import run_to_end

_MOST_KEPT = 4
_KEPT_SECONDS = 3600


@dataclass(frozen=True)
class Update:
    """In place of a source: what is newest where this installed plugin came from."""

    plugin_id: str


@dataclass(frozen=True)
class Download:
    file: Path
    origin: Origin
    payload_hash: str | None
    """The one that its source promises."""
    update_of: str | None


@asynccontextmanager
async def downloaded(
    layout: Layout,
    source: str | Update,
    report: Report,
    *,
    sha256: str | None = None,
    keep: bool = False,
) -> AsyncIterator[Download]:
    """A package for `Installer.plan` or `install`, which lasts as long as the block.

    Any other than the one with `sha256` is refused, so that consent to one never installs another.
    With `keep`, or if the block ends for want of consent, it is kept a while for the next time.
    """
    update_of = source.plugin_id if isinstance(source, Update) else None
    release = await (await _source(layout, source)).release()
    name = release.origin.source
    report(phrased(f"Fetching {name}", "fetching", source=name))
    async with slow_scratch_folder(layout.installations) as scratch:
        file, wanted = scratch / "package", sha256.lower() if sha256 else None
        origin = await _fetch(layout, release, wanted, file, report)
        report(phrased(f"Downloaded. Its SHA-256 is {origin.sha256}", "downloaded"))
        is_wanted_again = False
        try:
            yield Download(file, origin, release.payload_hash, update_of)
            is_wanted_again = keep
        except HostError as error:
            is_wanted_again = error.code == Code.PLUGIN_UPGRADE_NEEDS_RIGHTS
            raise
        finally:
            if is_wanted_again:
                await run_to_end(asyncio.to_thread(_keep, layout, file, origin))


def discard_old_downloads(layout: Layout) -> None:
    with suppress(OSError):  # Another command has just taken one.
        files = sorted(_kept(layout).glob("*"), key=lambda it: it.stat().st_mtime, reverse=True)
        for place, file in enumerate(files):
            if place >= _MOST_KEPT or time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()


async def remote_origin(layout: Layout, plugin_id: str) -> Origin:
    """Raises `HostError` unless the plugin was installed from a place that can have updates."""
    versions = await asyncio.to_thread(Versions.of_installed, layout)
    if plugin_id not in versions:
        message = f"No plugin {plugin_id[:200]!r} is installed. See `nekohost list`."
        raise HostError(Code.PLUGIN_NOT_FOUND, message)
    origin = await asyncio.to_thread(lambda: versions[plugin_id].origin)
    if origin is None or origin.kind == "file":
        message = f"{plugin_id} came from a file or a folder. To update it, install a newer one."
        raise HostError(Code.CONFLICT, message)
    return origin


async def _source(layout: Layout, source: str | Update) -> Source:
    if isinstance(source, str):
        return parse_source(source)
    return source_of_updates(source.plugin_id, await remote_origin(layout, source.plugin_id))


async def _fetch(
    layout: Layout, release: Release, wanted: str | None, file: Path, report: Report
) -> Origin:
    name, promised = release.origin.source, release.origin.sha256
    kept = _kept_file(layout, structs.replace(release.origin, sha256=wanted or promised))
    try:
        try:
            kept.rename(file)
        except FileNotFoundError:
            async with asyncio.timeout(MAX_DOWNLOAD_SECONDS):
                await release.save(file, report)
        actual = await run_to_end(asyncio.to_thread(sha256_of, file))
    except TimeoutError:
        message = f"{name} took over {MAX_DOWNLOAD_SECONDS // 60} minutes to download."
        raise HostError(Code.DOWNLOAD_FAILED, message) from None
    except OSError as error:
        raise HostError(Code.STORAGE_ERROR, f"{name} cannot be saved: {error}.") from error
    if promised and actual != promised:
        reason = f"its SHA-256 hash is {actual}, and should be {promised[:64]}"
        raise refusal(name, f"{reason}. It is damaged, or has been replaced", "wrong_hash")
    if wanted and actual != wanted:
        reason = f"its SHA-256 hash is now {actual}, and not the one that you accepted"
        raise refusal(name, f"{reason}. Begin again", "changed_since_plan")
    return structs.replace(release.origin, sha256=actual)


def _keep(layout: Layout, file: Path, origin: Origin) -> None:
    with suppress(OSError):  # It is then downloaded again.
        _kept(layout).mkdir(exist_ok=True)
        file.replace(_kept_file(layout, origin))
    discard_old_downloads(layout)


def _kept(layout: Layout) -> Path:
    return layout.installations / "downloads"


def _kept_file(layout: Layout, origin: Origin) -> Path:
    return _kept(layout) / hashlib.sha256(ascii(origin).encode()).hexdigest()
