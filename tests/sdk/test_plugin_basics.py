import sys
from pathlib import Path

from nekohost.host.plugins.plugin_views import describe


def test_a_plugin_knows_its_id_folders_and_manifest_and_paths_create_nothing(scripted):
    sdk = scripted(manifest='name = "Demo"\ncustom = 1')
    folder, storage = Path(sdk("self.plugin_dir")), sdk.plugin.storage_dir
    assert (folder / "plugin.toml").is_file()
    assert sdk("self.plugin_id, self.ctx.plugin_id") == ["demo", "demo"]
    assert sdk("self.config_dir == self.plugin_dir == self.ctx.config_path.parent")
    assert sdk("self.metadata['custom'], self.ctx.metadata['name']") == [1, "Demo"]
    assert sdk("self.ctx.bus is self.bus and self.ctx.logger is self.logger")
    paths = sdk(
        "self.storage_dir, self.runtime_config_path, self.data_path('a', 'b'), self.cache_path()"
    )
    assert storage.parts[-2:] == ("plugins", "demo")
    assert list(map(Path, paths)) == [
        storage / p for p in ("", "config/plugin.toml", "data/a/b", "cache")
    ]
    assert not (storage / "data" / "a").exists()


def test_the_root_package_exports_only_the_shared_subset(scripted):
    sdk = scripted()
    assert sdk("import plugin.sdk as sdk; sdk.SDK_VERSION, hasattr(sdk, 'llm_tool')") == [
        "0.1.0",
        False,
    ]
    assert sdk("PluginMeta('a', 'A').sdk_version") == "0.1.0"


def test_the_logger_takes_both_placeholder_styles_and_never_raises(scripted):
    sdk = scripted()
    sdk("""
        class Broken:
            def __repr__(self): raise OSError("no text")
        log = self.enable_file_logging(log_level="debug")
        log.info("braces {} {!r}", 1, "b")
        log.warning("percent %s %d%%", "a", 5)
        log.info("{}% done", 50)
        log.trace("left {alone} %s")
        log.success("too few {} {}", 1)
        log.info("broken {}", Broken())
        log.bind(user="ada").error("fields", level=2)
        get_plugin_logger("demo", "child").info("from a child \\udcff")
        try:
            1 / 0
        except ZeroDivisionError:
            self.file_logger.exception("failed {}", "here")
    """)
    *lines, failure = sdk.plugin.logs
    assert lines == [
        "braces 1 'b'",
        "percent a 5%",
        "50% done",
        "left {alone} %s",
        "too few {} {} 1",
        "broken {} (a value could not be shown: OSError('no text'))",
        "fields user='ada' level=2",
        "from a child \ufffd",
    ]
    assert failure.startswith("failed here\nTraceback")
    assert sdk.raises("self.enable_file_logging(log_level='LOUD')").startswith("ValueError")


def test_report_status_reaches_the_host_and_never_raises(scripted):
    sdk = scripted()
    sdk("self.report_status({'status': 'processing', 'progress': 50, 'odd': object})")
    assert sdk.plugin.status == {"status": "processing", "progress": 50, "odd": "<class 'object'>"}
    sdk(
        "loop = {}; loop['loop'] = loop; self.report_status(loop); self.report_status({'a': 'x' * 10**6})"
    )
    assert sdk.plugin.status["progress"] == 50
    assert sum("status was not reported" in line for line in sdk.plugin.logs) == 2


def test_text_is_translated_with_fallbacks_and_the_host_resolves_tr_per_viewer(scripted, neko):
    sdk = scripted(
        """
        @plugin_entry(name=tr("entry", default="Fallback"), description=tr("greeting", name="Bo"))
        async def named(self): ...
        """,
        manifest='name = "Plain"\n[plugin.i18n]\ndefault_locale = "ja"',
        files={
            "i18n/ja.json": '\ufeff{"greeting": "こんにちは {name}",\r\n"entry": "入口"}',
            "i18n/zh-CN.json": '{"greeting": "你好 {{ name }} {other}", "plugin.name": "演示"}',
            "i18n/en.json": '{"only": "English"}',
            "i18n/fr.json": "{broken",
        },
    )
    assert sdk("self.i18n.t('greeting', name='Alice')") == "こんにちは Alice"
    assert sdk("self.i18n.t('greeting', locale='zh-TW', name='A')") == "你好 A {other}"
    assert sdk("[self.i18n.t(k, locale='fr') for k in ('only', 'nowhere')]") == [
        "English",
        "nowhere",
    ]
    assert sdk("self.i18n.resolve({'a': [tr('none', default='D')]})") == {"a": ["D"]}
    assert any("fr.json is skipped" in line for line in sdk.plugin.logs)
    assert sdk.plugin.entries["named"]["name"] == "入口"
    chinese = neko.do(describe, neko.host.plugins["demo"], "zh-CN")
    assert (chinese.name, chinese.entries[1].description) == ("演示", "你好 Bo {other}")


def test_system_info_gives_results_without_secrets(scripted):
    sdk = scripted()
    settings = sdk("unwrap_or(await self.system_info.get_server_settings(), {})")
    assert settings["SDK_VERSION"] == "0.1.0"
    assert not [name for name in settings if "TOKEN" in name or "KEY" in name]
    assert sdk("unwrap(await self.system_info.get_system_config())") == {"config": settings}
    python = sdk("unwrap(await self.system_info.get_python_env())")
    assert python["python"]["version_info"]["minor"] == sys.version_info.minor
    assert python["os"]["platform"] == sys.platform
    assert sdk("await self.ctx.query_memory('default', 'anything')") == {"result": []}


def test_list_actions_and_the_static_page_reach_the_host(scripted):
    sdk = scripted(files={"web/start.html": "<p>hi"})
    assert not sdk("self.register_static_ui('static')")
    assert sdk("self.register_static_ui('web', index_file='start.html', cache_control='no-store')")
    assert sdk("self.get_static_ui_config()")["cache_control"] == "no-store"
    sdk("""
        self.set_list_actions([{"id": "a", "kind": "url"}, {"id": "bad", "kind": "odd"}, {"id": "stop"}])
        self.register_list_action({"id": "a", "kind": "ui", "target": "/plugin/{plugin_id}/ui/x"})
    """)
    assert [action["id"] for action in sdk("self.get_list_actions()")] == ["bad", "stop", "a"]
    shown = {action["id"]: action["target"] for action in sdk.plugin.info["list_actions"]}
    own = {"stop": "", "a": "/plugin/demo/ui/x"}
    assert shown == {**own, "open_ui": "/plugin/demo/ui/", "open_panel": "/plugins/demo?tab=panel"}
    assert sdk.raises("self.register_list_action('a')").startswith("TypeError")
    assert sdk.raises("self.register_list_action({'id': ' '})").startswith("ValueError")
    assert sdk("self.clear_list_actions(); self.get_list_actions()") == []


def test_tools_are_declared_or_registered_and_stand_apart_from_entries(scripted):
    sdk = scripted("""
        @llm_tool(description="Look it up", timeout=5, role="Mika")
        @plugin_entry()
        async def lookup(self, word: str):
            return word.upper()
    """)
    tool = {"name": "lookup", "description": "Look it up", "timeout_seconds": 5, "role": "Mika"}
    parameters = sdk.plugin.entries["lookup"]["input_schema"]
    assert sdk("self.list_llm_tools()") == [{**tool, "parameters": parameters}]
    assert (
        sdk.plugin.call("__llm_tool__lookup", word="a")
        == sdk.plugin.call("lookup", word="a")
        == "A"
    )
    register = (
        "self.register_llm_tool(name={!r}, description='', parameters=None, handler=lambda: 1)"
    )
    assert sdk(register.format("late"))
    assert sdk.plugin.entries["__llm_tool__late"]["tool"] == {"name": "late", "role": None}
    assert sdk.raises(register.format("late")).startswith("ConflictError")
    assert sdk.raises(register.format("no spaces")).startswith("ValueError")
    assert sdk("[self.unregister_llm_tool('late') for _ in 'ab']") == [True, False]


def test_quick_actions_are_marked_in_either_order(load):
    plugin = load("""
        @quick_action(icon="⚡", priority=3)
        @plugin.entry()
        async def above(self): ...

        @plugin_entry()
        @quick_action()
        async def below(self): ...
    """)
    assert plugin.entries["above"]["quick_action"] == {"icon": "⚡", "priority": 3}
    assert plugin.entries["below"]["quick_action"] == {"icon": None, "priority": 0}


def test_misused_decorators_say_what_is_wrong(scripted):
    sdk = scripted()
    for misuse in (
        "plugin_entry(id=' ')",
        "plugin_entry(input_schema={}, params=BaseModel)",
        "plugin_entry(llm_result_fields=['a'], fields=BaseModel)",
        "plugin_entry(llm_result_fields='a')(lambda: 1)",
        "timer_interval(id='t', seconds=0)",
        "hook(timing='during')",
        "llm_tool(timeout=0)(print)",
        "tr(' ')",
    ):
        assert sdk.raises(misuse).startswith("ValueError"), misuse


def test_two_methods_with_one_id_are_named_and_the_later_one_is_used(load):
    plugin = load("""
        @plugin_entry(id="same")
        def one(self): return 1
        @plugin_entry(id="same")
        def two(self): return 2
    """)
    assert plugin.call("same") == 2
    assert "one and two both have the id 'same'" in plugin.logs[0]


def test_a_method_with_a_model_parameter_works_as_a_tool_too(load):
    plugin = load(
        """
        @llm_tool(parameters={"type": "object", "properties": {"word": {"type": "string"}}})
        async def lookup(self, params: Query, **_):
            return params.word
        """,
        module="class Query(BaseModel):\n    word: str",
    )
    assert plugin.call("__llm_tool__lookup", word="a") == "a"
