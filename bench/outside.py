"""Downloads and telemetry, against a local server that stands in for the outside world."""

import asyncio
import hashlib
import json
import os
import sys
from collections.abc import AsyncIterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench.measure import Operation, Row, latency, once, side_by_side, throughput
from bench.pauses import pause_during
from bench.peers import ARGS
from bench.processes import (
    PLUGINS,
    Served,
    echo_plugins,
    free_port,
    running,
    scratch,
    served,
    until_listening,
)
from bench.scale import package, tenfold


async def rows() -> AsyncIterator[Row]:
    port = free_port()
    with scratch() as site, running(sys.executable, "-m", "bench.outside", port, site):
        await until_listening(port)
        for suite in (_downloads, _telemetry):
            async for row in suite(site, f"http://127.0.0.1:{port}"):
                yield row


async def _downloads(site: Path, url: str) -> AsyncIterator[Row]:
    names = {size: package(site, size).name for size in (50, 5)}
    _publish(site, url, names)
    sources = {"a URL": lambda size: f"{url}/{names[size]}", "the Market": "market:p{}".format}
    async with served(PLUGINS / "echo", NEKO_MARKET_API_URL=url) as server:

        async def install(source: str) -> float:
            path = f"/api/packages/install?source={source}&accept_rights=true"
            seconds = await once(partial(server.json, "POST", path))
            assert (await server.json("DELETE", "/plugin/package"))["success"]
            return seconds

        for name, source in sources.items():
            jobs = [partial(install, source(size)) for size in names]
            large, small = await side_by_side(*jobs)
            yield tenfold(f"Installing 50 MB from {name}", large, "5 MB", small)
            yield await pause_during(f"an install of 50 MB from {name}", _echo(server), jobs[0])


def _publish(site: Path, url: str, names: dict[int, str]) -> None:
    """The Market's replies, as files."""
    (api := site / "api/v1/plugins").mkdir(parents=True)
    listed = [{"id": f"p{size}", "name": name} for size, name in names.items()]
    (api / "index.html").write_text(json.dumps({"items": listed, "total": len(listed)}))
    for size, name in names.items():
        digest = hashlib.sha256((site / name).read_bytes()).hexdigest()
        version = {"version": "1.0.0", "package_url": f"{url}/{name}", "package_sha256": digest}
        (api / f"p{size}").mkdir()
        (api / f"p{size}" / "versions").write_text(json.dumps([version]))


async def _telemetry(site: Path, url: str) -> AsyncIterator[Row]:
    plugins = PLUGINS / "echo", echo_plugins(site / "many", 10, entries=100)
    settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_METRIC_EXPORT_INTERVAL": "1000"}
    async with served(*plugins) as off, served(*plugins, **settings) as on:
        for work, measure, unit in (("p50", latency, "s"), ("32 in flight", throughput, "/s")):
            ours, peer = await side_by_side(*(partial(measure, _echo(it)) for it in (on, off)))
            yield Row(f"Call over HTTP with telemetry, {work}", ours, "without", peer, unit=unit)

        async def call_each(entries: int) -> None:
            for n in range(entries):
                await on.json("POST", f"/api/call/echo{n // 100}/echo{n % 100 or ''}", ARGS)

        for entries in (100, 1000):
            await call_each(entries)
            work = f"exports of telemetry, {entries:,} entries"
            yield await pause_during(work, _echo(on), partial(asyncio.sleep, 1.1))


def _echo(server: Served) -> Operation:
    return partial(server.json, "POST", "/api/call/echo/echo", ARGS)


class _Handler(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        """As a collector of OpenTelemetry."""
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), _Handler).serve_forever()
