import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from cluster.rig import Cluster, Nats
from support import cli_command, wait_for, write_plugin

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="It needs Windows")

BODY = """
def note(self, word):
    self.logger.info(word)
    with open(self.plugin_dir / "diary", "a") as diary:
        print(word, file=diary)

@lifecycle(id="startup")
async def startup(self):
    asyncio.get_running_loop().call_later(0.3, self.note, "running")

@lifecycle(id="freeze")
def freeze(self):
    self.note("freeze")

@lifecycle(id="shutdown")
async def shutdown(self):
    await asyncio.sleep(float(os.environ.get("NEKO_LINGER", 0)))
    self.note("shutdown")

@plugin_entry(timeout=0)
async def wait(self):
    await asyncio.Future()
"""
SERVE = ("serve", "--port", "0", "--no-browser")
IN_ORDER = ["running", "freeze", "shutdown"]
ON_TERMINAL = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


@pytest.fixture
def folder(tmp_path):
    return write_plugin(tmp_path, BODY, manifest='[plugin_state]\nbackend = "file"')


@pytest.fixture
def diary(folder):
    (path := folder / "diary").touch()
    return lambda: path.read_text().split()


@pytest.fixture
def running(tmp_path, diary):
    @contextmanager
    def running(*arguments, through=(), **options):
        command = [*through, *cli_command(*arguments, "--data", tmp_path / "data")]
        with subprocess.Popen(command, cwd=tmp_path, **options) as process:
            try:
                wait_for(diary, 60)
                yield process
            finally:
                process.kill()

    return running


@pytest.fixture
def on_terminal(running):
    @contextmanager
    def on_terminal(*arguments, through=()):
        ours, theirs = (os.fdopen(each, "rb") for each in os.openpty())
        through = [sys.executable, "-c", ON_TERMINAL, *through]
        with ours, theirs, running(*arguments, through=through, stdin=theirs) as process:
            yield process, ours.close

    return on_terminal


@posix_only
@pytest.mark.parametrize(("command", "status"), [("serve", 0), ("call", 130), ("node", 0)])
def test_closing_the_terminal_is_an_orderly_stop(
    on_terminal, folder, diary, neko, tmp_path, command, status
):
    with ExitStack() as stack:
        arguments = (*SERVE, folder) if command == "serve" else ("call", folder, "wait")
        if command == "node":
            nats = stack.enter_context(Nats(tmp_path / "nats"))
            stack.enter_context(Cluster(neko, nats.url, tmp_path))
            arguments = ("node", folder, "--nats", nats.url)
        process, close = stack.enter_context(on_terminal(*arguments))
        close()
        assert (process.wait(30), diary()) == (status, IN_ORDER)


@posix_only
def test_further_hangups_do_not_cut_the_stop_short(on_terminal, folder, diary, monkeypatch):
    monkeypatch.setenv("NEKO_LINGER", "1.5")
    with on_terminal(*SERVE, folder) as (process, close):
        close()
        wait_for(lambda: process.send_signal(signal.SIGHUP) or "shutdown" in diary())
        assert diary() == IN_ORDER


@posix_only
def test_under_nohup_the_host_outlives_its_terminal(on_terminal, folder, diary, tmp_path):
    with on_terminal(*SERVE, folder, through=["nohup"]) as (_, close):
        close()
        subprocess.run(cli_command("reload", "demo", "--data", tmp_path / "data"), check=True)
        wait_for(lambda: diary() == [*IN_ORDER, "running"])


# Windows delivers a console's events by starting a thread at CtrlRoutine, as this does.
WITH_CONSOLE_EVENT = """
import ctypes, os, sys, threading, time
from nekohost.cli.main import main

def deliver():
    while not os.path.exists("now"):
        time.sleep(0.05)
    ctypes.windll.kernelbase.CtrlRoutine(int(sys.argv[1]))
    if sys.argv[1] != "1":
        os._exit(1)  # And then it ends the process.

threading.Thread(target=deliver, daemon=True).start()
main(sys.argv[5:])
"""


@windows_only
@pytest.mark.parametrize("event", [1, 2, 5, 6], ids=["break", "close", "logoff", "shutdown"])
def test_a_consoles_event_is_an_orderly_stop(running, folder, diary, tmp_path, event):
    through = [sys.executable, "-c", WITH_CONSOLE_EVENT, str(event)]
    with running(*SERVE, folder, through=through) as process:
        (tmp_path / "now").touch()
        process.wait(60)
        assert diary() == IN_ORDER


@windows_only
def test_the_end_of_a_windows_session_waits_for_an_orderly_stop(running, folder, diary):
    import ctypes

    import psutil

    user32, end_session = ctypes.windll.user32, 0x16
    if not user32.CreateWindowExW(0, "STATIC", "probe", 0, 0, 0, 0, 0, None, None, None, None):
        pytest.skip("There is no desktop.")
    with running(*SERVE, folder) as process:
        ours = {process.pid, *(each.pid for each in psutil.Process(process.pid).children())}
        window, owner = None, ctypes.c_ulong()
        while owner.value not in ours:
            window = user32.FindWindowExW(None, window, "STATIC", "nekohost")
            assert window
            user32.GetWindowThreadProcessId(window, ctypes.byref(owner))
        user32.SendMessageW(window, end_session, 1, 0)
        assert diary() == IN_ORDER
