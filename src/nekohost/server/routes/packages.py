"""Installing, rolling back and uninstalling."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from msgspec import Struct
from starlette.requests import ClientDisconnect

from nekohost.host import Host
from nekohost.host.install.downloads import Download, Update, downloaded
from nekohost.host.install.installer import Installed, RolledBack, Uninstalled
from nekohost.host.install.plan import InstallPlan
from nekohost.host.install.sources.release import Report
from nekohost.host.packages.archive import check_archive_size
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import Phrase, phrase_of
from nekohost.support.scratch import scratch_folder
from nekohost.support.tasks import Tasks, cancel_all
from nekohost.wire.values import to_json

T = TypeVar("T")

_ARCHIVE_BODY = {
    "requestBody": {
        "required": False,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class InstallFailure(Struct):
    code: str
    message: str
    traceback: str
    phrase: Phrase | None
    sha256: str | None
    """Of the package that waits for consent."""


class InstallStage(Struct, omit_defaults=True):
    """It has exactly one of its fields, but that `phrase` goes with `progress`."""

    progress: str | None = None
    phrase: Phrase | None = None
    plan: InstallPlan | None = None
    installed: list[Installed] | None = None
    error: InstallFailure | None = None


_Opener = Callable[[Report], AbstractAsyncContextManager[Path | Download]]
_Work = Callable[[Path | Download, str, Report], Awaitable[InstallStage]]


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Changes go on if their caller hangs up, and end with the server."""
    changes = app.state.package_changes = Tasks()
    try:
        yield
    finally:
        await cancel_all(changes)


def _begin(request: Request, change: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    changes: Tasks = request.app.state.package_changes
    return changes.spawn(change)


router = APIRouter(tags=["Packages"], lifespan=_lifespan)


@dataclass
class _Offer:
    """The query that says which package is meant. With none, it is the request's body."""

    path: str | None = None
    source: str | None = None
    update: str | None = None
    sha256: str | None = None
    name: str = "The upload"


Offer = Annotated[_Offer, Depends()]


@router.post("/api/packages/plan", openapi_extra=_ARCHIVE_BODY, response_class=Json)
@replies(InstallPlan, InstallStage)
async def plan_install(
    request: Request,
    host: CurrentHost,
    offer: Offer,
    locale: str | None = None,
    progress: bool = False,
) -> Response:
    """What installing would do.

    Send an archive called `name` as the body, or give a `path`, a `source` to download from, or
    the id of a plugin to `update`. With `progress` the reply is as for `install`, with `{plan}`.
    """

    async def plan(package: Path | Download, label: str, _report: Report) -> InstallStage:
        return InstallStage(plan=await host.installer.plan(package, label, locale=locale))

    job = await _Job.begin(request, host, offer, plan, keep_download=True)
    return job.stream() if progress else Json((await job.outcome()).plan)


@router.post("/api/packages/install", openapi_extra=_ARCHIVE_BODY, response_class=Json)
@replies(InstallStage)
async def install(
    request: Request,
    host: CurrentHost,
    offer: Offer,
    progress: bool = False,
    accept_rights: bool = False,
) -> Response:
    """Installs or upgrades, from the same input as `plan`.

    An upgrade whose plan has `new_rights` or `takes_over` is refused without `accept_rights`.
    `sha256`, from the plan's `origin`, refuses any other download than the one that was planned.

    With `progress` the reply is JSON lines: any number of `{progress}`, then `{installed}` or
    `{error: {code, message, traceback}}`.
    """

    async def install(package: Path | Download, label: str, report: Report) -> InstallStage:
        done = await host.installer.install(package, report, label, accept_rights=accept_rights)
        return InstallStage(installed=done)

    job = await _Job.begin(request, host, offer, install, keep_download=False)
    return job.stream() if progress else Json(await job.outcome())


@router.delete("/plugin/{plugin_id}")
@replies(Uninstalled)
async def uninstall(
    request: Request, host: CurrentHost, plugin_id: str, remove_data: bool = False
) -> Json:
    """Stops an installed plugin and removes it. Its config and data stay, unless `remove_data`."""
    task = _begin(request, host.installer.uninstall(plugin_id, remove_data=remove_data))
    return Json(await asyncio.shield(task))


@router.post("/api/plugins/{plugin_id}/rollback")
@replies(RolledBack)
async def roll_back(request: Request, host: CurrentHost, plugin_id: str) -> Json:
    """Returns to the code and data from before the last upgrade. The newer are kept aside."""
    return Json(await asyncio.shield(_begin(request, host.installer.roll_back(plugin_id))))


class _Job:
    """A plan or an install. A caller who follows it can end it by hanging up, while it downloads."""

    def __init__(self, request: Request, package: _Opener, label: str, work: _Work) -> None:
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._has_package = False
        self.task = _begin(request, self._run(package, label, work))
        self.task.add_done_callback(lambda _: self._lines.put_nowait(None))

    @classmethod
    async def begin(
        cls, request: Request, host: Host, offer: _Offer, work: _Work, *, keep_download: bool
    ) -> Self:
        if [offer.path, offer.source, offer.update].count(None) < 2:
            raise HostError(Code.VALIDATION_ERROR, "Give only one of path, source and update.")
        label = offer.path or offer.name
        remote = offer.source if offer.update is None else Update(offer.update)
        if remote is not None:
            fetch = partial(
                downloaded, host.layout, remote, sha256=offer.sha256, keep=keep_download
            )
            return cls(request, fetch, label, work)
        if offer.sha256 is not None:
            raise HostError(Code.VALIDATION_ERROR, "sha256 goes only with source or update.")
        with ExitStack() as upload:
            file = await _local_file(request, offer.path, host, upload)
            job = cls(request, lambda _: nullcontext(file), label, work)
            job._has_package = True
            kept_for_the_task = upload.pop_all()
        job.task.add_done_callback(lambda _: kept_for_the_task.close())
        return job

    async def outcome(self) -> InstallStage:
        return await asyncio.shield(self.task)

    def stream(self) -> StreamingResponse:
        return StreamingResponse(self._follow(), media_type="application/x-ndjson")

    async def _run(self, package: _Opener, label: str, work: _Work) -> InstallStage:
        report = self._lines.put_nowait
        async with package(report) as opened:
            self._has_package = True
            return await work(opened, label, report)

    async def _follow(self) -> AsyncIterator[bytes]:
        try:
            while (line := await self._lines.get()) is not None:
                yield to_json(InstallStage(progress=str(line), phrase=phrase_of(line))) + b"\n"
        finally:
            if not self._has_package:
                self.task.cancel()
        try:
            yield to_json(self.task.result()) + b"\n"
        except HostError as error:
            sha256 = error.details if error.code == Code.PLUGIN_UPGRADE_NEEDS_RIGHTS else None
            failure = InstallFailure(
                error.code, error.message, error.traceback, error.phrase, sha256
            )
            yield to_json(InstallStage(error=failure)) + b"\n"


async def _local_file(request: Request, path: str | None, host: Host, cleanup: ExitStack) -> Path:
    if path is not None:
        if "\0" in path or not Path(path).is_absolute():
            raise HostError(Code.VALIDATION_ERROR, f"path must be a full path, not {path[:200]!r}.")
        return Path(path)
    check_archive_size("The upload", int(request.headers.get("content-length", 0)))
    file = cleanup.enter_context(scratch_folder(host.layout.installations)) / "upload"
    try:
        with file.open("wb") as received:
            async for chunk in request.stream():
                check_archive_size("The upload", received.tell() + len(chunk))
                received.write(chunk)
    except ClientDisconnect:
        raise HostError(Code.CANCELED, "The upload was broken off.") from None
    except OSError as error:
        raise HostError(Code.STORAGE_ERROR, f"The upload cannot be saved: {error}.") from error
    return file
