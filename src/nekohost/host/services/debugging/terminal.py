"""Showing a worker's pdb prompt to the user, and reading their command."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress


class Terminal:
    def __init__(self, show: Callable[[str], object]) -> None:
        self._show = show
        self._turn = asyncio.Lock()
        self._command: Future[str] | None = None
        self._is_closed = False

    @property
    def is_prompting(self) -> bool:
        return self._turn.locked()

    async def ask(self, prompt: str) -> str:
        async with self._turn:
            if self._is_closed:
                return "quit"
            self._show(prompt)
            self._command = Future()
            # Not a pool's thread, which Python would wait for at its exit.
            threading.Thread(target=self._read, args=[self._command], daemon=True).start()
            return await asyncio.wrap_future(self._command)

    def close(self) -> None:
        """The user has interrupted. A plugin that waits at the prompt could not be stopped."""
        self._is_closed = True
        if self._command:
            _settle(self._command, "quit")

    def _read(self, command: Future[str]) -> None:
        line = b""
        # Unbuffered: Python's exit would abort for want of the lock of `sys.stdin`.
        with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as stdin:
            line = stdin.readline()
        if not line:
            self._show("continue, since the input has ended\n")
        _settle(command, line.decode(errors="replace") or "continue")


def _settle(command: Future[str], line: str) -> None:
    with suppress(InvalidStateError):  # It has been answered, or its worker has ended.
        command.set_result(line)
