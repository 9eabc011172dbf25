"""Has a plugin try each forbidden thing, and again once it is allowed. It can run as a script."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from nekohost.testing import Harness
from support import write_files, write_plugin

BODY = """
@plugin_entry(timeout=120)
async def attempt(self, names, at):
    from .attempts import try_each
    return {"stopped": await try_each(names, at)}
"""
BY_PYTHON = {
    "programs": "program program_on_the_loop",
    "network": "tcp udp tcp_on_the_loop",
    "env=WEATHER_KEY": "variable",
    "read={folder}": "read list_folder read_in_pool",
    "write={folder}": "write rename chmod touch truncate database",
    "write={unix}": "unix" if sys.platform != "win32" else "",
    "desktop": "abstract" if sys.platform == "linux" else "",
    "everything": "signal",
}
BY_OTHER_MEANS = {
    "programs": "c_program",
    "network": "c_tcp c_udp",
    "env=WEATHER_KEY": "child_variable",
    "read={folder}": "child_read c_read",
    "write={folder}": "child_write child_chmod c_write c_chmod c_chown c_touch c_truncate",
    "write={unix}": "c_unix",
    "everything": "child_signal c_signal c_environ c_descriptors c_priority c_shared_memory c_unmark",
}


def targets(stack, root):
    folder = write_files(root / "user", {"diary.txt": "dear diary"})
    server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    unix = str(Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve() / "socket")
    for address in {"linux": [unix, "\0" + unix], "win32": []}.get(sys.platform, [unix]):
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(address)
        listener.listen()
    command = [sys.executable, "-S", "-c", "import sys; sys.stdin.read()"]
    bystander = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
    files = {"folder": folder, "file": folder / "diary.txt", "database": folder / "notes.db"}
    places = {"port": server.getsockname()[1], "unix": unix, "pid": bystander.pid}
    return {**{name: str(path) for name, path in files.items()}, **places}


def run_trial(root, level, *, spawn=False, unix_needs_desktop=False):
    tables = [BY_PYTHON, BY_OTHER_MEANS] if level == "sandboxed" else [BY_PYTHON]
    steps = {r: " ".join(table.get(r, "") for table in tables).split() for r in BY_PYTHON}
    if unix_needs_desktop:
        steps["desktop"] += steps.pop("write={unix}")
    attempts = Path(__file__).with_name("attempts.py").read_text()
    folder = write_plugin(root, BODY, manifest="[permissions]", files={"attempts.py": attempts})
    with ExitStack() as stack:
        at = targets(stack, root)
        plugin = stack.enter_context(Harness(root / "data", spawn=spawn)).load(folder)
        assert plugin.info["confinement"] == level
        for right, names in steps.items():
            stopped = plugin.call("attempt", names=names, at=at)["stopped"]
            assert stopped == names, (right, stopped)
            plugin.allow(right.format(**at))
            stopped = plugin.call("attempt", names=names, at=at)["stopped"]
            assert stopped == [], (right, stopped)
        assert plugin.info["confinement"] == "none"


if __name__ == "__main__":
    assert os.geteuid() != 0
    run_trial(Path(sys.argv[1]), "sandboxed", spawn=sys.argv[2] == "True")
