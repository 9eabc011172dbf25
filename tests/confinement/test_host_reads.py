"""What a plugin leaves in its folders must not make the host read another's file, nor wait."""

import os
import sys

import pytest

from nekohost import HostError
from nekohost.host.install.own_files import RECORD, carry_over
from nekohost.support.sqlite_files import checkpoint_folder
from support import write_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It makes links and pipes")


@pytest.mark.parametrize(
    "name", ["plugin.toml", "config.example.toml", "profiles.toml", "pyproject.toml"]
)
def test_a_link_out_of_the_plugins_folder_is_not_followed(load, tmp_path, name):
    plugin, file = load(), tmp_path / "plugins" / "demo" / name
    (tmp_path / "theirs.toml").write_text(file.with_name("plugin.toml").read_text())
    file.unlink(missing_ok=True)
    file.symlink_to(tmp_path / "theirs.toml")
    with pytest.raises(HostError, match="a link that leads out of"):
        plugin.restart()


def test_pipes_links_and_variables_give_the_plugin_nothing(neko, load, tmp_path):
    profiles = '[config_profiles.files]\na = "$WEATHER_KEY"'
    load(files={"i18n/ja.json": "{}", "profiles.toml": profiles})
    plugin = neko.host.plugins["demo"]
    (plugin.folder / "i18n" / "en.json").symlink_to(neko.host.layout.rights)
    for name in ("i18n/de.json", "stuck.py", RECORD):
        os.mkfifo(plugin.folder / name)
    neko.do(neko.host.reload, "demo")
    assert list(plugin.i18n.messages) == ["ja"]
    assert "sunny" not in str(plugin.config.profiles().describe())
    carry_over(plugin.folder, tmp_path / "new", tmp_path / "aside")
    assert (tmp_path / "new" / "i18n" / "en.json").is_symlink()


def test_a_database_with_a_forged_journal_is_left_alone(tmp_path):
    write_files(tmp_path, {"a.db": "x", "a.db-wal": "x"})
    os.mkfifo(tmp_path / "a.db-journal")
    assert "-journal" in checkpoint_folder(tmp_path)[0]


def test_a_source_file_larger_than_memory_is_passed_over(neko, load, tmp_path):
    plugin = load()
    with (tmp_path / "plugins" / "demo" / "sparse.py").open("wb") as file:
        file.truncate(2**40)
    plugin.restart()
    assert neko.host.plugins["demo"].is_up
