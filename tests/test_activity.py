import subprocess
import sys

import pytest

from plugin.sdk.plugin import OsActivitySnapshot, get_os_activity_snapshot
from support import program


@pytest.fixture
def display(monkeypatch):
    for tool in ("Xvfb", "xprop", "xwininfo", "xprintidle"):
        program(tool)
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        yield
        server.terminate()


def bring_to_front(name):
    """With no window manager, let the root window play the active one."""
    window = subprocess.check_output(["xwininfo", "-root"], text=True).split("id: ")[1].split()[0]
    for key, form, value in [("_NET_ACTIVE_WINDOW", "32x", window), ("WM_CLASS", "8s", name)]:
        subprocess.run(["xprop", "-root", "-f", key, form, "-set", key, value], check=True)


async def test_idle_time_and_the_kind_of_the_foreground_program_come_from_x11(display):
    first = await get_os_activity_snapshot("demo")
    assert (first.os_signals_available, first.privacy_state) == (True, "unavailable")
    for name, seen in {"Code": ("work", "visible"), "KeePassXC": ("private", "private")}.items():
        bring_to_front(name)
        snapshot = await get_os_activity_snapshot("demo")
        assert (snapshot.foreground_category, snapshot.privacy_state) == seen
    assert snapshot.system_idle_seconds > first.system_idle_seconds


def test_a_confined_plugin_gets_the_snapshot_without_the_desktop(display, scripted):
    bring_to_front("Code")
    run = scripted(manifest="[permissions]")
    assert run("(await get_os_activity_snapshot('demo')).foreground_category") == "work"
    assert run("os.getenv('DISPLAY')") is None


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere there is always a desktop")
async def test_without_a_desktop_the_snapshot_says_that_it_is_unavailable(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert await get_os_activity_snapshot("demo") == OsActivitySnapshot(False)


@pytest.mark.skipif(sys.platform != "win32", reason="Windows only")
async def test_windows_gives_the_idle_time():
    assert (await get_os_activity_snapshot("demo")).system_idle_seconds >= 0
