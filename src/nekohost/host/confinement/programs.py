"""Starting a program other than a worker under a policy."""

import asyncio
import socket
import sys
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from nekohost.wire.policy import POLICY_VARIABLE, Policy

_SCRIPT = Path(__file__).parents[2] / "worker" / "confinement" / "run_program.py"


@asynccontextmanager
async def started(
    command: list[str | Path], policy: Policy | None, env: dict[str, str], **options: Any
) -> AsyncIterator[Process]:
    """In a sandbox where the kernel has one. What it leaves running there is then killed."""
    if sys.platform == "linux" and policy and policy.kernel.landlock:
        from nekohost.host.confinement.broker import attach_broker
        from nekohost.support.process_family import Family, new_mark

        mark, (ours, theirs) = new_mark(), socket.socketpair()
        with ours:
            with theirs:
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-S", "-P", _SCRIPT, str(theirs.fileno()), str(mark)),
                    *command,
                    env={**env, POLICY_VARIABLE: policy.encode()},
                    pass_fds=[theirs.fileno()],
                    **options,
                )
            family = Family(process.pid, mark)
            try:
                await attach_broker(ours, policy, family)
                yield process
            finally:
                await asyncio.to_thread(family.kill)
    else:
        yield await asyncio.create_subprocess_exec(*command, env=env, **options)
