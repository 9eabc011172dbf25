"""Who may attach a debugger, and so run code as the plugin.

The Debug Adapter Protocol has no password, and a plugin with `network` can reach any port. So the
host looks up the program at the other end. Only Linux has a sandbox that this could get round.
"""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

STRANGER = (
    "Only an editor that you run on this machine can attach: not a plugin, another user or a "
    "forwarded port. From another machine, use the editor's remote mode, such as Remote-SSH."
)


async def is_the_user(connection: asyncio.StreamWriter) -> bool:
    """False also if the program cannot be found, since a plugin could hide its socket."""
    ends = [connection.get_extra_info(end) for end in ("peername", "sockname")]
    return await asyncio.to_thread(_is_the_user, ends)


def _is_the_user(ends: list[tuple[str, int]]) -> bool:
    if sys.platform != "linux":
        return True
    import psutil

    for each in psutil.net_connections("tcp"):
        its_ends = [(it[0].removeprefix("::ffff:"), it[1]) for it in (each.laddr, each.raddr) if it]
        if each.pid and its_ends == ends:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(each.pid)
                # In the sandbox of any host, a process can shed neither its family's mark nor
                # no_new_privs. An editor in a container may have the second alone.
                has_mark = process.rlimit(psutil.RLIMIT_LOCKS)[0] != psutil.RLIM_INFINITY
                status = Path(f"/proc/{each.pid}/status").read_bytes()
                is_sandboxed = has_mark and b"\nNoNewPrivs:\t1" in status
                return process.uids().real in (0, os.getuid()) and not is_sandboxed
    return False
