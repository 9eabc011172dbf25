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
from contextlib import closing, suppress
from io import FileIO
from pathlib import Path

from nekohost.support.environment import environment_for_children
from nekohost.wire.policy import OPENER, Policy

_LINK = re.compile(r"https?://[^\x00-\x1f]+")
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
        file = pipe.open("r+b", buffering=0)
        task = asyncio.create_task(_serve(file, opener))
        task.add_done_callback(lambda _: file.close())
        return task
    return None


async def _serve(pipe: FileIO, opener: str) -> None:
    lines = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(lines), pipe
    )
    with closing(transport):
        while not lines.at_eof():
            with suppress(ValueError):  # The line is too long, or is not text.
                if _LINK.fullmatch(link := (await lines.readline()).decode().rstrip("\n")):
                    # The opener may last as long as the browser does.
                    threading.Thread(target=_open, args=(opener, link), daemon=True).start()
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
