"""Workers on Windows. Each is spawned into a job, and is handed its socket through stdin."""

import asyncio
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil

from nekohost.host.running.processes.process import Process
from nekohost.host.running.processes.spawning import spawn_command
from nekohost.host.running.processes.windows_job import Job  # type: ignore[attr-defined, unused-ignore]
from nekohost.host.running.sharing import Sharing
from nekohost.support.environment import harmless_environment
from nekohost.wire.policy import POLICY_VARIABLE, Policy

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4


class Launcher:
    async def launch(self, python: Path | None, policy: Policy | None, sharing: Sharing) -> Process:
        """Spawn a worker with `python`, or with the host's own. Raises `OSError`."""
        child = await asyncio.create_subprocess_exec(
            *spawn_command(python),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**harmless_environment(), POLICY_VARIABLE: policy.encode() if policy else ""},
            # Suspended until it is in the job, or a venv's launcher would start a child first.
            creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW,
        )
        assert child.stdin is not None
        assert child.stdout is not None
        with ExitStack() as undo:
            job = Job(child.pid)
            undo.callback(job.close)
            psutil.Process(child.pid).resume()
            ours, theirs = socket.socketpair()
            undo.callback(ours.close)
            with theirs:
                # Behind a venv's launcher the worker has another pid, so it must tell us.
                pid = int(await _announcement(child.stdout, b"pid "))
                child.stdin.write(theirs.share(pid))
                child.stdin.close()
                await _announcement(child.stdout, b"connected")
            undo.pop_all()

        exited = asyncio.create_task(child.wait())
        return Process(pid, ours, child.stdout, exited, job.kill, job.close)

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
