"""What published plugins commonly do: open a page or a window, use HTTP, and tidy up at the end."""

import os
import sys

import pytest

from support import wait_for, write_files

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps this from a plugin")
OPEN = "import subprocess; subprocess.run(['xdg-open', {!r}]).returncode"


def asked(neko):
    return list(map(str, neko.host.plugins["demo"].refusals))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """This and `opened` come before the host, which reads its environment once."""
    home = write_files(tmp_path / "home", {".netrc": "machine a login b password c"})
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.delenv("NETRC", raising=False)
    return home


@pytest.fixture(autouse=True)
def opened(tmp_path, monkeypatch):
    """Where a stand-in for the browser notes each link. No plugin can write there."""
    notes = tmp_path / "profile.txt"
    notes.touch()
    folder = write_files(tmp_path / "bin", {"xdg-open": f'#!/bin/sh\necho "$1" >> "{notes}"\n'})
    (folder / "xdg-open").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DISPLAY", "unused:0")
    return notes


@on_linux
def test_opening_a_link_asks_for_the_desktop_and_then_opens_it(level, neko, scripted, opened):
    run, link = scripted(), "http://127.0.0.1:0/ui/?a=1&b=$(two words)"
    assert run("import shutil; shutil.which('xdg-open')").startswith(str(opened.parent))
    assert run.run(OPEN.format(link)).error.details == {"right": "desktop"}
    assert asked(neko) == ["desktop"]
    run.plugin.allow("desktop")
    assert run(OPEN.format(link)) == 0
    wait_for(lambda: opened.read_text() == f"{link}\n")


@on_linux
def test_the_host_opens_nothing_but_web_links(sandboxed, scripted, opened):
    run = scripted(allow=["desktop"])
    assert run(OPEN.format("notes.desktop")) != 0
    run(OPEN.format("http://127.0.0.1:0/a\nfile:///notes.desktop\nhttp://127.0.0.1:0/b"))
    wait_for(lambda: "/b" in opened.read_text())
    assert opened.read_text().split() == ["http://127.0.0.1:0/a", "http://127.0.0.1:0/b"]


@on_linux
def test_a_window_that_finds_no_display_asks_for_the_desktop(level, neko, scripted):
    run = scripted()
    run.run("raise ValueError('no display name was given for this user')")
    assert asked(neko) == []
    error = run.run("raise RuntimeError('no display name and no $DISPLAY variable')").error
    assert "nekohost allow demo desktop" in error.message
    assert asked(neko) == ["desktop"]


def test_libraries_find_an_empty_netrc_until_it_is_allowed(level, scripted, home):
    run = scripted()
    hosts = (
        "import netrc; list(netrc.netrc(os.getenv('NETRC', os.path.expanduser('~/.netrc'))).hosts)"
    )
    assert run(hosts) == []
    run.plugin.allow(f"read={home / '.netrc'}")
    assert run(hosts) == ["a"]


@on_linux
def test_looking_for_leftover_processes_at_the_end_asks_nothing(level, neko, scripted):
    run = scripted("""
        @lifecycle(id="shutdown")
        def tidy_up(self):
            import psutil
            found = list(psutil.process_iter(["name", "cmdline"]))
            self.logger.info(f"Looked at {len(found)}.")
    """)
    run.plugin.restart()
    assert any("Looked at 1." in line for line in run.plugin.logs)
    assert asked(neko) == []
    assert run.run("import psutil; psutil.pids()").error.details == {"right": "read=/proc"}


def test_a_librarys_bytecode_is_kept_though_its_folder_is_read_only(load, tmp_path):
    body = """
    @plugin_entry()
    def compiled(self, folder):
        seen = []
        sys.dont_write_bytecode = False
        sys.addaudithook(lambda event, args: event == "compile" and seen.append(args[1]))
        sys.path.append(folder)
        import library
        return {"version": library.VERSION, "compiled": len(seen)}
    """
    folder = write_files(tmp_path / "libraries", {"library.py": "VERSION = 1"})
    demo = load(body, allow=[f"read={folder}"])

    assert demo.call("compiled", folder=str(folder)) == {"version": 1, "compiled": 1}
    demo.restart()
    assert demo.call("compiled", folder=str(folder)) == {"version": 1, "compiled": 0}
    write_files(folder, {"library.py": "VERSION = 22"})
    demo.restart()
    assert demo.call("compiled", folder=str(folder)) == {"version": 22, "compiled": 1}
    assert not (folder / "__pycache__").exists()
