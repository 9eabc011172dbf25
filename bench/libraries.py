"""Plugins that import heavy libraries, as real ones do."""

import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from functools import partial

import psutil

from bench.measure import Row, side_by_side
from bench.peers import ARGS
from bench.processes import (
    PLUGINS,
    cold_start,
    command_seconds,
    megabytes,
    scratch,
    served,
    tree,
    write_plugin,
)
from nekohost import Host

COUNT = 20
IMPORTS = "import openai, pydantic"


async def rows() -> AsyncIterator[Row]:
    with scratch() as folder:
        source = f"{IMPORTS}\n{(PLUGINS / 'echo' / '__init__.py').read_text()}"
        for n in range(COUNT):
            write_plugin(folder, f"echo{n}", source)
        work = f"{COUNT} plugins that import openai and pydantic"

        plain_start = partial(command_seconds, sys.executable, "-c", IMPORTS)
        ours, plain = await side_by_side(partial(cold_start, folder), plain_start)
        yield Row(f"{work}: ready, cold", ours, f"{COUNT} plain starts", COUNT * plain, faster_by=7)

        peer = _plain_megabytes()
        async with served(folder) as server:
            for n in range(COUNT):
                assert (await server.json("POST", f"/api/call/echo{n}/echo", ARGS))["success"]
            each = megabytes([it for it in tree(server.pid) if not it.children()]) / COUNT
        yield Row(f"{work}: memory of each", each, "a plain process", peer, at_most=0.25, unit="MB")

        with scratch() as data:
            began = time.perf_counter()
            async with Host(folder, data=data, spawn=True) as host:
                assert all(plugin.is_up for plugin in host.plugins)
                ours = time.perf_counter() - began
        at_once = COUNT * plain / min(COUNT, os.cpu_count() or 1)
        yield Row(f"{work}: spawned", ours, f"{COUNT} plain starts, on all cores", at_once)


def _plain_megabytes() -> float:
    command = [sys.executable, "-c", f"{IMPORTS}; print(flush=True); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        weight = megabytes([psutil.Process(process.pid)])
        process.communicate(b"\n")
    return weight
