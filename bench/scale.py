"""Ten times the work should cost about ten times the time and memory, and no more."""

import os
import random
import shutil
import signal
import time
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from bench.measure import Row, latency, once, side_by_side
from bench.pauses import pause_during
from bench.peers import ARGS
from bench.processes import (
    NEKOHOST,
    PLUGINS,
    command_seconds,
    echo_plugins,
    megabytes,
    scratch,
    served,
    tree,
    write_plugin,
)
from bench.sizes import LINEAR
from nekohost import Host
from nekohost.host.bus.stores import MAX_RECORDS


def tenfold(work: str, large: float, small_work: str, small: float, unit: str = "s") -> Row:
    return Row(work, large, f"10 times {small_work}", 10 * small, at_most=LINEAR, unit=unit)


async def rows() -> AsyncIterator[Row]:
    with scratch() as folder:
        async with Host(PLUGINS / "probe", data=folder / "data") as host:
            probe = partial(host.call, "probe")
            await probe("push", {"count": MAX_RECORDS})
            watch = (
                partial(probe, "watch", {"watchers": count, "pushes": 50}) for count in (100, 10)
            )
            many, few = await side_by_side(*watch)
            yield tenfold("100 watchers hear 50 pushes, full store", many, "10 watchers", few)
            many, few = [
                await once(partial(probe, "fill_store", {"count": n})) for n in (100_000, 10_000)
            ]
            yield tenfold("100,000 store keys: set, list, dump", many, "10,000", few)

        few, _ = await _serve(echo_plugins(folder / "50", 50, entries=10))
        many, pause = await _serve(echo_plugins(folder / "500", 500, entries=10))
        units = {"ready": "s", "memory": "MB", "`GET /plugins`": "s", "stopped": "s"}
        for (work, unit), large, small in zip(units.items(), many, few, strict=True):
            yield tenfold(f"500 plugins, 5,000 entries: {work}", large, "50 plugins", small, unit)
        yield pause

        large, small = await _install(folder, 50), await _install(folder, 5)
        yield tenfold("Installing a 50 MB package", large, "5 MB", small)


async def _serve(plugins: Path) -> tuple[tuple[float, ...], Row]:
    began = time.perf_counter()
    async with served(plugins) as server:
        ready = time.perf_counter() - began
        memory = megabytes(tree(server.pid))

        async def list_plugins() -> None:
            async with server.http.get("/plugins", raise_for_status=True) as reply:
                await reply.read()  # Parsing megabytes would time this client's garbage collector.

        (listing,) = await side_by_side(partial(latency, list_plugins))
        echo = partial(server.json, "POST", "/api/call/echo0/echo", ARGS)
        pause = await pause_during("a listing of 500 plugins", echo, list_plugins)

        began = time.perf_counter()
        os.kill(server.pid, signal.SIGTERM)
        os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)  # `served` reaps it.
        return (ready, memory, listing, time.perf_counter() - began), pause


def package(folder: Path, size_mb: int) -> Path:
    """A zip of the plugin `package`."""
    code = (PLUGINS / "echo" / "__init__.py").read_text()
    source = write_plugin(folder / f"{size_mb}mb", "package", code, 'version = "1.0.0"')
    for n in range(size_mb * 10):
        (source / f"asset{n}.bin").write_bytes(random.randbytes(100_000))
    return Path(shutil.make_archive(str(source.parent), "zip", source))


async def _install(folder: Path, size_mb: int) -> float:
    data = f"--data={folder / f'{size_mb}mb-data'}"
    return await command_seconds(NEKOHOST, "install", package(folder, size_mb), data)
