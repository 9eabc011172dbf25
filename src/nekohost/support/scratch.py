"""Scratch folders beside their destination, so that finished work arrives by one rename."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from nekohost.support.errors import Code, HostError
from nekohost.support.file_trees import delete_tree
from nekohost.support.tasks import run_to_end

_PREFIX = ".scratch-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder in `parent`, deleted on exit. Those of killed processes are swept first."""
    for abandoned in parent.glob(f"{_PREFIX}*"):
        if not _is_alive(abandoned.name.split("-")[1]):
            delete_tree(abandoned)
    folder = parent / f"{_PREFIX}{os.getpid()}-{secrets.token_hex(3)}"
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise HostError(
            Code.STORAGE_ERROR, f"{parent} cannot be written: {error.strerror}."
        ) from error
    try:
        yield folder
    finally:
        delete_tree(folder)


@asynccontextmanager
async def slow_scratch_folder(parent: Path) -> AsyncIterator[Path]:
    """A `scratch_folder` that may hold much, so it is swept and deleted in a thread."""
    cleanup = ExitStack()
    try:
        yield await run_to_end(asyncio.to_thread(cleanup.enter_context, scratch_folder(parent)))
    finally:
        await run_to_end(asyncio.to_thread(cleanup.close))


def _is_alive(pid: str) -> bool:
    import psutil

    return pid.isdecimal() and psutil.pid_exists(int(pid))
