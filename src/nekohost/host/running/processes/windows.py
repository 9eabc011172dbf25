"""Workers on Windows. Each is spawned into a job, and is handed its socket through stdin."""

import asyncio
import msvcrt
import os
import socket
import sys
from asyncio.windows_utils import PipeHandle, pipe  # type: ignore[attr-defined, unused-ignore]
from contextlib import ExitStack
from io import FileIO
from pathlib import Path

from nekohost.host.running.processes.process import Process
from nekohost.host.running.processes.spawning import spawn_command
from nekohost.host.running.processes.windows_job import Job  # type: ignore[attr-defined, unused-ignore]
from nekohost.host.running.sharing import Sharing
from nekohost.support.environment import harmless_environment
from nekohost.wire.policy import POLICY_VARIABLE, Policy

assert sys.platform == "win32"


class Launcher:
    async def launch(self, python: Path | None, policy: Policy | None, sharing: Sharing) -> Process:
        """Spawn a worker with `python`, or with the host's own. Raises `OSError`."""
        env = {**harmless_environment(), POLICY_VARIABLE: policy.encode() if policy else ""}
        output = asyncio.StreamReader()
        with ExitStack() as undo:
            job = Job()
            undo.callback(job.close)
            reading, writing = map(PipeHandle, pipe(overlapped=(True, False)))
            their_stdin, stdin = map(FileIO, os.pipe(), "rw")
            with stdin:
                with their_stdin, writing:
                    handles = msvcrt.get_osfhandle(their_stdin.fileno()), writing.handle
                    exited = asyncio.wrap_future(job.spawn(spawn_command(python), env, *handles))
                undo.callback(exited.cancel)
                transport, _ = await asyncio.get_running_loop().connect_read_pipe(
                    lambda: asyncio.StreamReaderProtocol(output), reading
                )
                undo.callback(transport.close)
                ours, theirs = socket.socketpair()
                undo.callback(ours.close)
                with theirs:
                    # Behind a venv's launcher the worker has another pid, so it must tell us.
                    pid = int(await _announcement(output, b"pid "))
                    stdin.write(theirs.share(pid))
                    stdin.close()
                    await _announcement(output, b"connected")
            undo.pop_all()

        def release() -> None:
            job.close()
            transport.close()

        return Process(pid, ours, output, exited, job.kill, release)

    async def close(self) -> None:
        """Each worker's job is closed with it, so nothing is left here."""


async def _announcement(output: asyncio.StreamReader, prefix: bytes) -> bytes:
    """The rest of the first line that starts with `prefix`."""
    others = b""
    async for line in output:
        if line.startswith(prefix):
            return line.removeprefix(prefix)
        others += line
    raise OSError(f"Python exited at once: {others.decode(errors='replace')}")
