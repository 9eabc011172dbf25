"""Installing, rolling back and uninstalling."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from msgspec import Struct
from starlette.requests import ClientDisconnect

from nekohost.host import Host
from nekohost.host.install.installer import Installed, RolledBack, Uninstalled
from nekohost.host.install.plan import InstallPlan
from nekohost.host.packages.archive import check_archive_size
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import Phrase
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


class InstallStage(Struct, omit_defaults=True):
    """It has exactly one of its fields."""

    progress: str | None = None
    installed: list[Installed] | None = None
    error: InstallFailure | None = None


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


@router.post("/api/packages/plan", openapi_extra=_ARCHIVE_BODY)
@replies(InstallPlan)
async def plan_install(
    request: Request,
    host: CurrentHost,
    path: str | None = None,
    name: str = "The upload",
    locale: str | None = None,
) -> Json:
    """What installing would do. Send an archive called `name` as the body, or give a `path`."""
    with ExitStack() as upload:
        source = await _source(request, path, host, upload)
        return Json(await host.installer.plan(source, path or name, locale=locale))


@router.post("/api/packages/install", openapi_extra=_ARCHIVE_BODY, response_class=Json)
@replies(InstallStage)
async def install(
    request: Request,
    host: CurrentHost,
    path: str | None = None,
    name: str = "The upload",
    progress: bool = False,
    accept_rights: bool = False,
) -> Response:
    """Installs or upgrades, from the same input as `plan`.

    An upgrade whose plan has `new_rights` is refused without `accept_rights`.

    With `progress` the reply is JSON lines: any number of `{progress}`, then `{installed}` or
    `{error: {code, message, traceback}}`.
    """
    lines: asyncio.Queue[str | None] = asyncio.Queue()
    with ExitStack() as upload:
        source = await _source(request, path, host, upload)
        report, label = lines.put_nowait, path or name
        task = _begin(
            request, host.installer.install(source, report, label, accept_rights=accept_rights)
        )
        kept_for_the_task = upload.pop_all()
    task.add_done_callback(lambda _: kept_for_the_task.close())
    if not progress:
        return Json(InstallStage(installed=await asyncio.shield(task)))
    task.add_done_callback(lambda _: lines.put_nowait(None))
    return StreamingResponse(_follow(task, lines), media_type="application/x-ndjson")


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


async def _source(request: Request, path: str | None, host: Host, cleanup: ExitStack) -> Path:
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


async def _follow(
    task: asyncio.Task[list[Installed]], lines: asyncio.Queue[str | None]
) -> AsyncIterator[bytes]:
    while (line := await lines.get()) is not None:
        yield to_json(InstallStage(progress=line)) + b"\n"
    try:
        yield to_json(InstallStage(installed=task.result())) + b"\n"
    except HostError as error:
        failure = InstallFailure(error.code, error.message, error.traceback, error.phrase)
        yield to_json(InstallStage(error=failure)) + b"\n"
