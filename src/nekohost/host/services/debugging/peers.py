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
    if sys.platform != "linux":
        return True
    ends = [connection.get_extra_info(end) for end in ("peername", "sockname")]
    return await asyncio.to_thread(_is_the_user, ends)


if sys.platform == "linux":

    def _is_the_user(ends: list[tuple[str, int]]) -> bool:
        import psutil

        for each in psutil.net_connections("tcp"):
            its_ends = [
                (end[0].removeprefix("::ffff:"), end[1]) for end in (each.laddr, each.raddr) if end
            ]
            if each.pid and its_ends == ends:
                with suppress(psutil.Error, OSError):
                    is_ours = psutil.Process(each.pid).uids().real in (0, os.getuid())
                    return is_ours and not _is_sandboxed(each.pid)
        return False

    def _is_sandboxed(pid: int) -> bool:
        """By any host on this machine. A container's programs have only the second sign.

        A sandboxed process can shed neither its family's mark, a limit on locks, nor no_new_privs.
        """
        import psutil

        has_mark = psutil.Process(pid).rlimit(psutil.RLIMIT_LOCKS)[0] != psutil.RLIM_INFINITY
        return has_mark and b"\nNoNewPrivs:\t1" in Path(f"/proc/{pid}/status").read_bytes()
