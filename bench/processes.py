"""Running nekohost as users do, and weighing process trees."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import psutil

PLUGINS = Path(__file__).with_name("plugins")
NEKOHOST = str(Path(sys.executable).with_name("nekohost"))


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="nekohost-bench-") as folder:
        yield Path(folder)


@contextmanager
def running(*command: object, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


async def until_listening(port: int) -> None:
    async with asyncio.timeout(60):
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            await asyncio.sleep(0.02)


def write_plugin(parent: Path, id: str, source: str, manifest: str = "") -> Path:
    """`source` defines the class `Echo`, and `manifest` continues the [plugin] table."""
    (folder := parent / id).mkdir(parents=True)
    head = f'[plugin]\nid = "{id}"\nentry = "plugin.plugins.{id}:Echo"\nauto_start = true\n'
    (folder / "plugin.toml").write_text(head + manifest, "utf-8")
    (folder / "__init__.py").write_text(source, "utf-8")
    return folder


def echo_plugins(parent: Path, count: int, entries: int = 1) -> Path:
    """A folder of `count` copies of the echo plugin, each with `entries` entries."""
    source = (PLUGINS / "echo" / "__init__.py").read_text()
    method = source[source.index("    @plugin_entry") :]
    source += "".join(f"\n{method.replace('def echo', f'def echo{n}')}" for n in range(1, entries))
    for n in range(count):
        write_plugin(parent, f"echo{n}", source)
    return parent


async def fetch_json(http: aiohttp.ClientSession, method: str, path: str, body: object) -> Any:
    async with http.request(method, path, json=body) as reply:
        return json.loads(await reply.read())


@dataclass(frozen=True)
class Served:
    pid: int
    data: Path
    url: str
    http: aiohttp.ClientSession

    async def json(self, method: str, path: str, body: object = None) -> Any:
        return await fetch_json(self.http, method, path, body)


@asynccontextmanager
async def served(*arguments: Path | str, **variables: str) -> AsyncIterator[Served]:
    """`nekohost serve` with its default settings, once all its plugins are running."""
    command = NEKOHOST, "serve", *arguments, "--port=0", "--no-browser"
    with (
        scratch() as data,
        running(*command, f"--data={data}", env=os.environ | variables) as process,
    ):
        address_file = data / "nekohost" / "address.json"
        while not address_file.exists():
            assert process.poll() is None
            await asyncio.sleep(0.01)
        address = json.loads(address_file.read_bytes())
        url, token = f"http://127.0.0.1:{address['port']}", address["token"]
        async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {token}"}) as http:
            server = Served(process.pid, data, url, http)
            for plugin in (await server.json("GET", "/plugins?summary=true"))["plugins"]:
                if plugin["status"] != "running":
                    settled = await server.json("GET", f"/api/plugins/{plugin['id']}?settled=true")
                    assert settled["status"] == "running", settled["problem"]
            yield server


async def cold_start(plugins: Path) -> float:
    """The seconds from the command until every plugin is running."""
    began = time.perf_counter()
    async with served(plugins):
        return time.perf_counter() - began


def tree(pid: int) -> list[psutil.Process]:
    return [root := psutil.Process(pid), *root.children(recursive=True)]


def megabytes(processes: list[psutil.Process]) -> float:
    """Proportional set size: a page that several processes share counts once in all."""
    return sum(process.memory_full_info().pss for process in processes) / 1e6


async def command_seconds(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began
