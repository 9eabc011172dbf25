"""A host for `nekohost mcp`: found or started, and shared, so that it outlives any one client."""

import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from nekohost.cli.client import Client
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout

START_SECONDS = 60
UNUSED_SECONDS = 3
LOST_THE_RACE = 75
"""The exit status of a host that found its folder or port just taken by another."""


def find_or_start(layout: Layout, paths: Sequence[str], port: int) -> Client:
    deadline = time.monotonic() + START_SECONDS
    log = layout.own / "host.log"
    host = None
    while not (client := Client.find(layout)):
        if host is None or host.poll() == LOST_THE_RACE:
            host, log_start = _start(layout, paths, _free(port), log)
        elif host.returncode is not None:
            said = log.read_bytes()[log_start:].decode(errors="replace").strip()
            raise HostError(
                Code.NOT_READY, said.removeprefix("error: ") or "The host ended at once."
            )
        if time.monotonic() > deadline:
            raise HostError(Code.TIMEOUT, f"No host came up within {START_SECONDS} s. See {log}.")
        time.sleep(0.02)
    return client


async def until_unused(port: int) -> None:
    """Return once nothing has been connected to the port for two looks in a row."""
    import asyncio

    import psutil

    idle_looks = 0
    while idle_looks < 2:
        await asyncio.sleep(UNUSED_SECONDS)
        connections = psutil.Process().net_connections("tcp")
        is_used = any(each.raddr and each.laddr.port == port for each in connections)
        idle_looks = 0 if is_used else idle_looks + 1


def _free(port: int) -> int:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        return 0
    return port


def _start(
    layout: Layout, paths: Sequence[str], port: int, log: Path
) -> tuple[subprocess.Popen[Any], int]:
    """Also returns where in the log its output begins."""
    options = ["--while-used", "--no-browser", "--port", str(port), "--data", str(layout.root)]
    command = [sys.executable, "-P", "-m", "nekohost", "serve", *options, *paths]
    try:
        layout.own.mkdir(mode=0o700, parents=True, exist_ok=True)
        with log.open("ab") as output:
            position = output.tell()
            return _detached(command, output.fileno()), position
    except OSError as error:
        raise HostError(Code.STORAGE_ERROR, f"A host cannot be started: {error}.") from error


def _detached(command: list[str], log: int) -> subprocess.Popen[Any]:
    """Clients end their server's whole process group, or job, and the host must not be in it."""
    start = partial(
        subprocess.Popen, command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log
    )
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            return start(creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # The client's job lets nothing leave.
            return start(creationflags=flags)
    return start(start_new_session=True)
