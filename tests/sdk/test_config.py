import tomllib

import pytest

DEFAULTS = """
[search]
timeout = 30
engine = "a"
safe = true
"""


@pytest.fixture
def sdk(scripted):
    return scripted(
        """
        @lifecycle(id="config_change")
        async def changed(self, old_config, new_config, mode):
            assert new_config["search"]["timeout"] > 0, "too short"
            self.logger.info("{} to {}, {}", old_config["search"]["timeout"], new_config["search"]["timeout"], mode)
        """,
        manifest=DEFAULTS,
        files={"config.example.toml": '[search]\nengine = "example"\n[plugin]\nname = "ignored"'},
    )


def saved(sdk):
    return tomllib.loads(sdk("self.runtime_config_path.read_text('utf-8')"))


def test_reads_see_every_layer_and_typed_getters_never_coerce(sdk):
    assert sdk("(await self.config.dump())['search']") == {
        "timeout": 30,
        "engine": "example",
        "safe": True,
    }
    assert sdk(
        "await self.config.get('plugin.name', 'none'), await self.config.get('plugin.id')"
    ) == ["none", "demo"]
    assert sdk("await self.config.get_int('search.timeout', default=5)") == 30
    assert sdk("await self.config.get_int('my_settings.timeout', default=30)") == 30
    assert sdk("await self.config.get_bool('search.safe'), await self.config.get_str('no')") == [
        True,
        None,
    ]
    for wrong in (
        "get_int('search.safe')",
        "get_str('search.timeout')",
        "require('no')",
        "get('a..b')",
    ):
        assert sdk.raises(f"await self.config.{wrong}").startswith("ValidationError"), wrong
    sdk("(await self.config.get('search')).clear()")
    assert sdk("await self.config.require('search.timeout')") == 30


def test_a_plugins_own_writes_are_saved_as_changes_and_fire_no_config_change(sdk):
    assert sdk("(await self.config.update({'search': {'timeout': 5}}))['search']['timeout']") == 5
    reply = sdk("await self.ctx.update_own_config({'extra': {'list': [1]}})")
    assert reply["success"]
    assert reply["config"]["extra"] == {"list": [1]}
    sdk.plugin.restart()
    assert sdk("(await self.ctx.get_own_config())['config']['search']['timeout']") == 5
    assert saved(sdk) == {"search": {"timeout": 5}, "extra": {"list": [1]}}
    assert sdk.plugin.logs == []


def test_deleting_restores_a_default_and_replacing_hides_the_defaults(sdk):
    sdk(
        "await self.config.set('search.timeout', 5); await self.config.set('search.timeout', '__DELETE__')"
    )
    assert sdk("await self.config.get('search.timeout')") == 30
    sdk(
        "await self.config.set('search', {'only': 1}); await self.config.update({'search': {'more': 2}})"
    )
    assert sdk("await self.config.get('search')") == {"only": 1, "more": 2}
    sdk("await self.config.update({'search': {}})")
    assert sdk("await self.config.get('search')") == {}
    sdk("await self.config.set('', {'fresh': True})")
    assert saved(sdk) == {"fresh": True}


def test_an_invalid_patch_is_refused_and_the_file_stays_as_it_was(sdk):
    sdk("await self.config.update({'kept': 1})")
    for patch in (
        "{'a': {'b': None}}",
        "{'a': b'x'}",
        "{'a': {1: 2}}",
        "{'a': object()}",
        "[1]",
        "{'plugin': {'id': 'x'}}",
    ):
        assert sdk.raises(f"await self.config.update({patch})").startswith("ValidationError"), patch
    assert "a.b cannot be saved" in sdk.raises("await self.config.update({'a': {'b': None}})")
    assert saved(sdk) == {"kept": 1}


def test_an_outside_change_fires_config_change_and_raising_rolls_back_memory_only(sdk):
    sdk.plugin.set_config({"search": {"timeout": 10}})
    assert sdk.plugin.logs == ["30 to 10, permanent"]
    with pytest.raises(AssertionError, match="too short"):
        sdk.plugin.set_config({"search": {"timeout": 0}})
    assert sdk("await self.config.get('search.timeout')") == 10
    assert sdk.plugin.config["search"]["timeout"] == 0


def test_profiles_overlay_the_config_and_are_written_outside_the_code(sdk):
    assert sdk("await self.config.profile_list(), await self.config.profile_active()") == [[], None]
    assert sdk("await self.config.profile_create('slow', {'search': {'timeout': 99}})") == {
        "search": {"timeout": 99}
    }
    assert sdk("await self.config.profile_ensure_active('other')") == "slow"
    sdk(
        "await self.config.profile_create('fast'); await self.config.profile_update('fast', {'search': {'timeout': 1}})"
    )
    assert sdk(
        "await self.config.get('search.timeout'), await self.config.base_get('search.timeout')"
    ) == [99, 30]
    assert sdk("(await self.config.profile_effective('fast'))['search']['timeout']") == 1
    assert sdk(
        "await self.config.profile_activate('fast'), await self.config.get('search.timeout')"
    ) == [True, 1]
    assert sdk("[await self.config.profile_delete(name) for name in ('fast', 'fast')]") == [
        True,
        False,
    ]
    assert sdk("await self.config.profile_active(), await self.config.get('search.timeout')") == [
        None,
        30,
    ]
    assert sdk("list(self.plugin_dir.glob('profiles*'))") == []
    for misuse in (
        "profile_create('../up')",
        "profile_activate('no')",
        "profile_create('a', {'plugin': {}})",
    ):
        assert sdk.raises(f"await self.config.{misuse}").startswith("ValidationError"), misuse


def test_a_profile_shipped_with_the_plugin_applies(scripted):
    sdk = scripted(
        manifest='[plugin.config_profiles]\nactive = "dev"\nfiles = {dev = "dev.toml", out = "../out.toml"}'
        + DEFAULTS,
        files={"dev.toml": "search.timeout = 1", "../out.toml": "secret = 1"},
    )
    assert sdk("await self.config.get('search.timeout'), await self.config.profile_get('out')") == [
        1,
        {},
    ]


def test_settings_publish_a_schema_and_invalid_values_fall_back(scripted, neko):
    sdk = scripted("""
        class Settings(PluginSettings):
            model_config = {"toml_section": "tuning"}
            level: int = SettingsField(3, hot=True, ge=1, description="How hard")
            mode: str = SettingsField("a", enum=["a", "b"])
    """)
    published = neko.host.plugins["demo"].report.settings
    assert published["section"] == "tuning"
    assert {"hot": True, "minimum": 1, "default": 3}.items() <= published["schema"]["properties"][
        "level"
    ].items()
    assert published["schema"]["properties"]["mode"]["enum"] == ["a", "b"]
    sdk("from plugin.sdk.plugin.settings import create_settings_safe, get_hot_fields")
    assert sdk("create_settings_safe(self.Settings, {'level': 0, 'mode': 'b', 'x': 1})") == {
        "level": 3,
        "mode": "b",
    }
    assert any("level takes its default" in line for line in sdk.plugin.logs)
    assert sdk("get_hot_fields(self.Settings)") == ["level"]
