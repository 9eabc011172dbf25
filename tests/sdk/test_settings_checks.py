"""The Settings class has its say before a change is saved, whichever way it comes."""

import pytest

from nekohost.host.config import Config
from nekohost.support.errors import HostError
from nekohost.wire.messages import WriteConfig

BODY = """
    class Settings(PluginSettings):
        class Feed(BaseModel):
            url: str = Field(pattern="^https:")
            every: int

        volume: int = Field(5, le=10)
        low: int = 0
        high: int = 9
        feeds: list[Feed] = []

        def model_post_init(self, _):
            if self.low > self.high:
                raise ValueError("low is above high")
"""


@pytest.fixture
def sdk(scripted):
    return scripted(BODY)


@pytest.fixture
def refused(neko, sdk):
    """Make a change, and return the fields that are refused."""

    def refused(change=None, **values):
        try:
            neko.do(
                neko.host.configure, "demo", change or (lambda it: it.update({"settings": values}))
            )
        except HostError as error:
            return list(error.details["fields"])
        return []

    return refused


def write_by_hand(neko, **values):
    neko.host.plugins["demo"].config.update({"settings": values})


def test_a_refused_change_names_its_fields_and_saves_nothing(neko, sdk, refused):
    assert refused(volume=99, feeds=[{"url": "ftp:", "every": 1}]) == ["volume", "feeds.0.url"]
    assert refused(low=10) == [""]
    with pytest.raises(HostError, match=r"settings\.volume: Input should be less than or equal"):
        sdk.plugin.set_config({"other": 1, "settings": {"volume": 99}})
    assert not neko.host.plugins["demo"].config.path.exists()
    assert refused(volume="7") == []


def test_a_stopped_plugin_is_checked_by_the_schema_of_its_last_start(sdk, refused):
    sdk.plugin.stop()
    assert refused(volume=99, feeds=[{"url": "ftp:"}]) == ["volume", "feeds.0.url", "feeds.0.every"]
    assert refused(volume="loud") == ["volume"]
    assert refused(volume="7", low=10) == []


def test_a_profile_is_checked_when_it_is_written_and_when_it_is_activated(neko, refused):
    def profile(name, **values):
        return lambda it: it.write(WriteConfig("put_profile", {"settings": values}, name))

    assert refused(profile("calm")) == []
    assert refused(profile("loud", volume=99)) == ["volume"]
    assert list(neko.host.plugins["demo"].config.profiles().files) == ["calm"]
    assert refused(profile("narrow", high=1)) == []
    assert refused(low=5) == []
    assert refused(lambda it: it.profiles().activate("narrow")) == [""]
    assert refused(lambda it: it.profiles().delete("calm")) == []


def test_the_plugins_own_write_is_checked_even_while_its_loop_waits_for_it(sdk):
    sdk("from concurrent.futures import ThreadPoolExecutor as Pool")
    write = "Pool().submit(asyncio.run, self.config.set('settings.volume', {}))"
    assert sdk(f"type({write.format(99)}.exception()).__name__") == "ValidationError"
    sdk(write.format(7) + ".result()")
    assert sdk("await self.config.get('settings')") == {"volume": 7}


def test_what_is_already_wrong_blocks_nothing_and_is_repaired_step_by_step(neko, sdk, refused):
    good, bad = {"url": "https:", "every": 1}, {"url": "ftp:", "every": 1}
    write_by_hand(neko, volume=99, low=10, feeds=[good, bad])
    assert refused(lambda it: it.update({"other": {"key": 1}})) == []
    assert refused(volume=98) == ["volume"]
    assert refused(feeds=[bad]) == []
    assert refused(feeds=[bad, bad]) == ["feeds.1.url"]
    assert refused(feeds=[good]) == []
    assert refused(volume=3) == []  # Only now does the class get as far as `low`.
    assert refused(volume=4) == []
    assert refused(low=1) == []
    assert refused(low=10) == [""]


def test_required_settings_can_be_filled_in_one_by_one_but_not_wrongly(scripted, neko):
    plugin = scripted("""
        class Settings(PluginSettings):
            user: str
            password: str

            def model_post_init(self, _):
                assert self.user != self.password
    """).plugin
    plugin.set_config({"settings": {"user": "ada"}})
    with pytest.raises(HostError, match="Assertion failed"):
        plugin.set_config({"settings": {"password": "ada"}})
    plugin.set_config({"settings": {"password": "other"}})
    assert neko.do(neko.host.plugins["demo"].with_config, Config.base)["settings"]["user"] == "ada"
