import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from nekohost import Host
from nekohost.testing import Harness
from support import is_alive, serve, wait_for, write_files, write_plugin

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork server")

MODULE = """
SLEEP = [sys.executable, "-c", "import time; time.sleep(600)"]
DETACH = '''
import subprocess, sys
nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
print(subprocess.Popen(sys.argv[1:], start_new_session=True, **nowhere).pid)
'''

def daemon(command, env=None):
    return int(subprocess.check_output([sys.executable, "-c", DETACH, *command], env=env))
"""
BODY = """
@plugin_entry()
def family(self, forgetful=True):
    bare = {name: value for name, value in os.environ.items() if "NEKO" not in name}
    children = [subprocess.Popen(SLEEP, start_new_session=own).pid for own in (False, True)]
    return [os.getpid(), *children, daemon(SLEEP, bare if forgetful else None)]

@plugin_entry()
def unmarked(self):
    import contextlib, resource
    def shed_mark():
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(10, (5, resource.RLIM_INFINITY))
    return subprocess.Popen(SLEEP, start_new_session=True, preexec_fn=shed_mark).pid

@plugin_entry()
def brief(self):
    orphans = [daemon([sys.executable, "-c", "pass"]) for _ in range(3)]
    return orphans, subprocess.run([sys.executable, "-c", "raise SystemExit(3)"]).returncode

@plugin_entry(timeout=0.1)
async def block(self):
    time.sleep(600)
"""


@pytest.fixture
def watched():
    """Notes processes, and ends those that a failing test leaves behind."""
    processes = []

    def watch(pids):
        processes.extend(map(psutil.Process, pids))
        return pids

    yield watch
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def until_ended(pids):
    wait_for(lambda: not any(map(is_alive, pids)), 10)


ENDINGS = {
    "stop": lambda plugin, worker: plugin.stop(),
    "reload": lambda plugin, worker: plugin.restart(),
    "crash": lambda plugin, worker: worker.kill(),
}


@pytest.mark.parametrize("spawn", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_every_descendant_ends_with_its_plugin_and_no_other_does(tmp_path, watched, ending, spawn):
    with Harness(tmp_path / "data", spawn=spawn) as neko:
        demo, other = (neko.load(write_plugin(tmp_path, BODY, module=MODULE, id=id)) for id in "ab")
        family, others = watched(demo.call("family")), watched(other.call("family"))
        ENDINGS[ending](demo, psutil.Process(family[0]))
        until_ended(family)
        assert all(map(is_alive, others))


@pytest.mark.skipif(sys.platform != "linux", reason="Only there is the mark a limit")
@pytest.mark.parametrize("right", ["programs", "everything"])
def test_a_child_that_tries_to_shed_its_mark_ends_too(load, watched, right):
    plugin = load(BODY, module=MODULE, allow=[right])
    child = watched([plugin.call("unmarked")])
    plugin.stop()
    until_ended(child)


@posix_only
def test_descendants_end_when_the_fork_server_dies(load, watched):
    demo = load(BODY, module=MODULE)
    family = watched(demo.call("family"))
    psutil.Process(family[0]).parent().kill()
    until_ended(family)
    assert wait_for(lambda: demo.run("brief").status == "succeeded")


def test_descendants_end_when_the_host_is_killed(tmp_path, watched):
    with serve(tmp_path / "data", write_plugin(tmp_path, BODY, module=MODULE)) as server:
        server.plugin("demo")
        family = watched(server.call("demo", "family")["data"])
        server.process.kill()
        until_ended(family)


@posix_only
def test_descendants_end_when_host_and_fork_server_are_killed_together(tmp_path, watched):
    folders = [write_plugin(tmp_path, BODY, module=MODULE, id=id) for id in ("idle", "blocked")]
    with serve(tmp_path / "data", *folders) as server:
        pids = []
        for folder in folders:
            server.plugin(folder.name)
            pids += watched(server.call(folder.name, "family")["data"])
        server.call("blocked", "block")
        fork_server = psutil.Process(pids[0]).parent()
        fork_server.suspend()
        server.process.kill()
        fork_server.kill()
        until_ended(pids)


@posix_only
def test_orphans_leave_no_zombies_and_the_plugins_own_waits_work(load):
    orphans, status = load(BODY, module=MODULE).call("brief")
    assert status == 3
    wait_for(lambda: not any(map(psutil.pid_exists, orphans)))


@posix_only
def test_without_limits_to_read_as_on_macos_the_environment_is_the_mark(tmp_path, watched):
    write_files(
        tmp_path, {"site/sitecustomize.py": "import resource; vars(resource).pop('prlimit', 0)"}
    )
    folder = write_plugin(tmp_path, BODY, module=MODULE)
    with serve(tmp_path / "data", folder, env={"PYTHONPATH": str(tmp_path / "site")}) as server:
        server.plugin("demo")
        family = watched(server.call("demo", "family", forgetful=False)["data"])
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
            psutil.Process(family[0]).kill()
            until_ended(family)
            assert stranger.poll() is None


@posix_only
async def test_on_macos_a_worker_is_a_fresh_interpreter(tmp_path, monkeypatch):
    macos = SimpleNamespace(platform="darwin", executable=sys.executable)
    monkeypatch.setattr("nekohost.host.running.processes.posix.sys", macos)
    folder = write_plugin(tmp_path, "@plugin_entry()\ndef command(self): return sys.orig_argv")
    async with Host(folder, data=tmp_path / "data") as host:
        assert "nekohost.worker.forkserver" not in await host.call("demo", "command")


@posix_only
def test_a_child_that_ends_as_the_fork_server_does_brings_no_traceback():
    program = """
import signal, socket
from nekohost.worker.forkserver import ForkServer
link, host = socket.socketpair()
host.close()
ForkServer(link).serve()
signal.raise_signal(signal.SIGCHLD)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=30)
    assert (ended.returncode, ended.stderr) == (0, b"")
