"""A worker's process, as its supervisor sees it."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Process:
    pid: int
    socket: socket.socket
    """The host's end of the worker's connection."""
    output: asyncio.StreamReader
    """Its stdout and stderr."""
    exited: asyncio.Future[int]
    """Its exit status; negative for a signal."""
    kill: Callable[[], Awaitable[None]]
    """End it and all that it started. Safe to repeat."""
    release: Callable[[], object]
    """Close what the host holds open for it."""


def environment_for_children() -> dict[str, str]:
    """The host's environment without nekohost's own variables, which hold its secrets."""
    return {name: value for name, value in os.environ.items() if not name.startswith("NEKOHOST_")}
