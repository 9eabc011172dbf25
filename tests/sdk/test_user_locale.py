import sys

import pytest

from nekohost import Host, HostError
from support import write_plugin

SPEAKER = """
    @plugin_entry()
    async def speak(self):
        from utils.language_utils import get_global_language, get_global_language_full

        return [self.ctx.locale, get_global_language(), get_global_language_full()]
"""


def test_a_running_plugin_learns_each_change_of_language(load, neko):
    plugin = load(SPEAKER)
    assert plugin.call("speak") == ["en", "en", "en"]
    for told in (["ja-JP", "ja", "ja"], ["zh-HK", "zh", "zh-TW"], ["fr", "en", "en"]):
        neko.set_locale(told[0])
        neko.set_names(user="Ada", character="Mio")
        neko.wait_for(lambda told=told: plugin.call("speak") == told)
    with pytest.raises(HostError, match="not a locale"):
        neko.set_locale("../ja")


@pytest.mark.skipif(sys.platform == "win32", reason="Its language is not in the environment.")
async def test_the_systems_language_is_used_until_one_is_chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    folder = write_plugin(tmp_path, SPEAKER)
    async with Host(folder, data=tmp_path / "data") as host:
        assert await host.call("demo", "speak") == ["zh-CN", "zh", "zh-CN"]
        await host.set_locale("ja")
    async with Host(folder, data=tmp_path / "data") as host:
        host.locale.suggest("en")
        assert await host.call("demo", "speak") == ["ja", "ja", "ja"]
