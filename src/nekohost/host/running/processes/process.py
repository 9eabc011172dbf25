"""A worker's process, as its supervisor sees it."""

import asyncio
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
