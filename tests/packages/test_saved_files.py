"""Plugins from the time when `data_path()` was `data/` beside their code."""

import pytest

from nekohost import Host
from packages.samples import read_files, write_release
from support import write_files, write_plugin

TOP = """\
import os
from pathlib import Path
DATA = Path(__file__).resolve().parent / "data"
ROOM = DATA / "room.txt"
"""
BODY = """
@plugin_entry()
async def save(self, room: str):
    path = self.data_path("room.txt")
    path.parent.mkdir(exist_ok=True)
    with open(path, "w") as file:
        file.write(room)

@plugin_entry()
async def load(self):
    return [{}.read_text(), (DATA / "words.txt").read_text()]

def old_loader(self):
    return self.data_path("room.txt").read_text()
"""
SHIPPED = {"data/room.txt": "lobby", "data/words.txt": "hello"}


@pytest.mark.parametrize(
    "path",
    [
        "ROOM",
        "(self.config_dir / 'data/room.txt')",
        "Path(os.path.join(os.path.dirname(__file__), 'data', 'room.txt'))",
        "DATA.joinpath(f'{\"room\".lower()}.txt')",
    ],
)
def test_what_is_saved_is_loaded_and_the_code_folder_stays_as_it_is(neko, tmp_path, path):
    folder = write_plugin(tmp_path / "チェックアウト", BODY.format(path), module=TOP, files=SHIPPED)
    before = read_files(folder)
    plugin = neko.load(folder)
    assert plugin.call("load") == ["lobby", "hello"]
    plugin.call("save", room="attic")
    assert plugin.call("load") == ["attic", "hello"]
    plugin.stop()
    neko.do(neko.host.start, "demo")
    assert plugin.call("load") == ["attic", "hello"]
    assert read_files(folder) == before


def test_a_module_finds_a_saved_file_that_the_plugin_did_not_come_with(load):
    body = BODY.format("settings.ROOM")
    files = {"settings.py": TOP, "data/words.txt": "hello"}
    plugin = load(body, module=TOP + "from . import settings", files=files)
    plugin.call("save", room="attic")
    assert plugin.call("load") == ["attic", "hello"]


@pytest.mark.parametrize(
    "line",
    [
        "return self.data_path('room.txt').read_text()",
        "return Reader(self.data_path('room.txt'))",
        "self.data_path('room.txt').write_text(ROOM.read_text())",
    ],
)
def test_a_plugin_that_tells_the_two_apart_keeps_its_defaults(load, line):
    body = f"{BODY.format('ROOM')}\n@plugin_entry()\ndef other(self): {line}"
    plugin = load(body, module=TOP, files=SHIPPED)
    plugin.call("save", room="attic")
    assert plugin.call("load") == ["lobby", "hello"]


def test_the_path_is_still_led_after_an_edit(neko, tmp_path):
    folder = write_plugin(tmp_path, BODY.format("ROOM"), module=TOP, files=SHIPPED)
    plugin = neko.load(folder)
    plugin.call("save", room="attic")
    source = folder / "__init__.py"
    source.write_text(source.read_text().replace("ROOM.read_text()", "ROOM.read_text().upper()"))
    neko.do(neko.host.reload, "demo")
    assert plugin.call("load") == ["ATTIC", "hello"]


def test_a_syntax_error_in_another_of_its_files_is_reported(load):
    body = f"{BODY.format('ROOM')}\n@plugin_entry()\ndef other(self): from . import broken"
    plugin = load(body, module=TOP, files={**SHIPPED, "broken.py": "data_path("})
    assert "never closed" in plugin.run("other").error.message


async def test_the_saved_file_follows_an_upgrade_and_a_rollback(layout, tmp_path):
    async def install(version):
        source = write_release(
            tmp_path / version, "demo", version, top=TOP, body=BODY.format("ROOM")
        )
        write_files(source, {**SHIPPED, "data/words.txt": version})
        await host.installer.install(source, print, accept_rights=True)

    async with Host(data=layout.root) as host:
        await install("1.0")
        await host.start("demo")
        await host.call("demo", "save", {"room": "attic"})
        await install("2.0")
        assert await host.call("demo", "load") == ["attic", "2.0"]
        await host.call("demo", "save", {"room": "cellar"})
        await host.installer.roll_back("demo")
        assert await host.call("demo", "load") == ["attic", "1.0"]
