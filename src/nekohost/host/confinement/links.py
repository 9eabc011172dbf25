"""Opening web links for a sandboxed plugin that has the right `desktop`.

A browser that the plugin started would be confined too, and could not read its own profile. So the
plugin finds an `xdg-open` of ours first, which hands a link to the host through a pipe.
"""

import asyncio
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from typing import BinaryIO

from nekohost.support.environment import environment_for_children
from nekohost.support.sizes import KIB
from nekohost.support.tasks import until_readable
from nekohost.wire.policy import OPENER, Policy

_LINK = re.compile(r"(https?://[^\x00-\x1f]+)\n")
_MAX_LINE_BYTES = 64 * KIB
_PAUSE_SECONDS = 0.5
"""Between two links, so that a plugin cannot flood the desktop with browsers."""
_SCRIPT = """#!/bin/sh
case "$1" in
  http://*|https://*) printf '%s\\n' "$1" > {pipe} ;;
  *) exec {opener} "$@" ;;
esac
"""


def open_links_for(policy: Policy) -> asyncio.Task[None] | None:
    """Until the task is cancelled. Call this before the worker can touch its temporary folder."""
    opener = shutil.which(OPENER) if policy.desktop and policy.kernel.landlock else None
    if sys.platform == "linux" and opener:
        folder = Path(policy.stand_ins)
        folder.mkdir()
        pipe, script = folder / "links", folder / OPENER
        os.mkfifo(pipe, 0o600)
        script.write_text(_SCRIPT.format(pipe=shlex.quote(str(pipe)), opener=shlex.quote(opener)))
        script.chmod(0o700)
        # Open for writing too, or it would end when its first writer does.
        file = os.fdopen(os.open(pipe, os.O_RDWR | os.O_NONBLOCK), "rb")
        task = asyncio.create_task(_serve(file, opener))
        task.add_done_callback(lambda _: file.close())
        return task
    return None


async def _serve(pipe: BinaryIO, opener: str) -> None:
    """Not `connect_read_pipe`: uvloop closes its descriptor twice, which can hit another file."""
    while True:
        while not (line := pipe.readline(_MAX_LINE_BYTES)):
            await until_readable(pipe.fileno())
        if link := _LINK.fullmatch(line.decode(errors="replace")):
            # The opener may last as long as the browser does.
            threading.Thread(target=_open, args=(opener, link[1]), daemon=True).start()
        await asyncio.sleep(_PAUSE_SECONDS)


def _open(opener: str, link: str) -> None:
    subprocess.run(
        [opener, link],
        env=environment_for_children(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        check=False,
    )
