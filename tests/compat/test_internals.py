"""The parts of the N.E.K.O application that plugins import or reach into."""

import json
import subprocess
import sys

import pytest

from nekohost import HostError
from nekohost.worker.neko_compat.file_utils import robust_json_loads


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("from main_logic import run; run()", "main_logic.run is internal to the N.E.K.O app"),
        ("from utils.file_utils import shred; shred()", "utils.file_utils.shred is internal"),
        ("from config import APP_SECRET", "config.APP_SECRET is internal"),
        ("import config; config.APP_SECRET", "config.APP_SECRET is internal"),
        ("from plugin.sdk.adapter import Base; Base | None", "sdk.adapter.Base is internal"),
        ("from plugin.plugins.other import Other", "plugin.plugins.other is another plugin"),
        ("from plugin.sdk.plugin import plugin_entri", "The SDK has no 'plugin_entri'"),
    ],
)
def test_what_is_needed_at_once_and_not_offered_fails_the_load_with_the_line_and_the_reason(
    load, statement, reason
):
    with pytest.raises(HostError) as failure:
        load(module=statement)
    assert reason in failure.value.message
    assert "__init__.py, line 5" in failure.value.message


def test_an_internal_that_is_only_imported_at_load_fails_when_it_is_used(load):
    plugin = load(
        """
        @plugin_entry()
        def probe(self):
            return [getattr(voice, "speak", None), optional]

        @plugin_entry()
        def install(self):
            report("half way")

        @plugin_entry()
        def extend(self):
            class Own(Transport): ...
        """,
        module="""
        from main_logic import voice
        from plugin.server.routes.tasks import report
        from .parts import Transport
        try:
            from . import optional
        except ImportError:
            optional = None
        """,
        files={
            "parts.py": "from plugin.sdk.shared.transport import Transport",
            "optional.py": "from main_logic import avatar",
        },
    )
    assert plugin.call("probe") == [None, None]
    with pytest.raises(HostError, match=r"routes\.tasks\.report is internal"):
        plugin.call("install")
    with pytest.raises(HostError, match=r"transport\.Transport is internal"):
        plugin.call("extend")


def test_an_agent_asks_the_model_through_the_agent_servers_proxy(neko, load):
    plugin = load(
        """
        @plugin_entry()
        async def decide(self):
            manager = get_config_manager()
            allowed, _ = await manager.aconsume_agent_daily_quota(source="demo", units=1)
            reserved, _ = await manager.areserve_agent_daily_quota(units=2, minimum_units=1)
            api = manager.get_model_api_config("agent")
            reply = await get_internal_http_client().post(
                f"http://127.0.0.1:{TOOL_SERVER_PORT}/openfang-llm-proxy/chat/completions",
                json={"model": api["model"], "messages": [{"role": "user", "content": "Go?"}]},
                headers={"Authorization": f"Bearer {api['api_key']}"},
                timeout=60,  # The host's first request imports its model library.
            )
            return [allowed, reserved, reply.json()["choices"][0]["message"]["content"]]
        """,
        module="""
        from config import TOOL_SERVER_PORT
        from utils.config_manager import get_config_manager
        from utils.internal_http_client import get_internal_http_client
        """,
    )
    neko.model.say("Go.")
    assert plugin.call("decide") == [True, 2, "Go."]


def test_importing_an_own_module_as_the_applications_gets_advice(load):
    with pytest.raises(HostError, match=r"own config as \.config"):
        load(module="from config import WORD", files={"config.py": "WORD = 1"})


def test_a_plugin_that_guards_its_use_of_internals_runs_without_them(load):
    plugin = load(
        """
        @plugin_entry()
        def found(self):
            return [language, hasattr(config, "APP_SECRET"), hasattr(self.ctx, "agent")]
        """,
        module="""
        import config
        try:
            from utils.language_utils import detect_language as language
        except ImportError:
            language = None
        """,
    )
    assert plugin.call("found") == [None, False, False]


def test_the_log_names_once_an_internal_that_a_plugin_goes_without(load):
    plugin = load("""
        @plugin_entry()
        def trends(self):
            try:
                from utils.web_scraper import fetch
            except ImportError:
                return []
    """)
    assert plugin.call("trends") == plugin.call("trends") == []
    assert [line.split()[:3] for line in plugin.logs] == [["utils.web_scraper", "is", "internal"]]


def test_internals_exist_only_inside_workers(tmp_path):
    probe = (
        "import importlib.util, nekohost.worker.loading;"
        "print([importlib.util.find_spec(name) for name in ('utils', 'config')])"
    )
    output = subprocess.check_output([sys.executable, "-c", probe], cwd=tmp_path, text=True)
    assert output.strip() == "[None, None]"


def test_the_offered_modules_tell_the_truth_about_this_host(neko, load):
    neko.host.environ["NEKO_USER_PLUGIN_SERVER_PORT"] = "5123"
    plugin = load(
        """
        @plugin_entry()
        async def facts(self):
            get_logger("part").info("logged {}", 1)
            await atomic_write_json_async(self.data_path("a", "b.json"), {"名前": 1}, indent=None)
            user, character, _, _, _, _, _, _, _ = get_config_manager().get_character_data()
            i18n = load_plugin_i18n_from_dir(self.plugin_dir / "i18n", default_locale="ja")
            return {
                "bases": [USER_PLUGIN_BASE, resolve_user_plugin_base()],
                "root": resolve_runtime_data_root(),
                "names": [user, character],
                "read": await read_json_async(self.data_path("a", "b.json")),
                "text": i18n.resolve(tr("hello")),
                "hosted": os.environ["NEKO_PLUGIN_HOSTED_BY_AGENT"],
            }
        """,
        module="""
        from config import USER_PLUGIN_BASE
        from config.network import resolve_user_plugin_base
        from plugin.logging_config import get_logger
        from plugin.sdk.shared.core.base_runtime import resolve_runtime_data_root
        from plugin.sdk.shared.i18n import load_plugin_i18n_from_dir, tr
        from utils.config_manager import get_config_manager
        from utils.file_utils import atomic_write_json_async, read_json_async
        """,
        files={"i18n/ja.json": '{"hello": "こんにちは"}'},
    )
    neko.set_names(user="Ada", character="Mio")
    assert plugin.call("facts") == {
        "bases": ["http://127.0.0.1:5123"] * 2,
        "root": str(neko.host.layout.root),
        "names": ["Ada", "Mio"],
        "read": {"名前": 1},
        "text": "こんにちは",
        "hosted": "true",
    }
    assert "logged 1" in plugin.logs


@pytest.mark.parametrize(
    "text",
    [
        '{"a": [1, true, null], "b": "it\'s, ]"}',
        "{'a': [1, True, None,], b: \"it's, ]\",}",
        '{{"a": [1, true, null], "b": "it\'s, ]"}}',
    ],
)
def test_json_is_read_as_models_write_it(text):
    assert robust_json_loads(text) == {"a": [1, True, None], "b": "it's, ]"}


def test_prose_is_not_taken_for_json():
    with pytest.raises(json.JSONDecodeError):
        robust_json_loads("Sorry, I can't.")


def test_the_store_can_be_forced_on_and_used_without_awaiting(load):
    plugin = load(
        """
        @plugin_entry()
        async def use(self):
            self.store.enabled = True
            await asyncio.to_thread(self.store._write_value, "pair", (1, 2))
            awaited = unwrap(await self.store.get("pair"))
            return [awaited, self.store._read_value("other", 0), self.store._db_path.name]
        """
    )
    assert plugin.call("use") == [[1, 2], 0, "store.db"]
    assert plugin.store == {"pair": [1, 2]}


def test_the_current_character_follows_each_call(neko, load):
    plugin = load(
        """
        @plugin_entry()
        async def who(self):
            name, self.ctx._current_lanlan = self.ctx._host_ctx._current_lanlan, "stale"
            return name
        """
    )
    neko.set_names(user="Ada", character="Mio")
    assert plugin.call("who", _ctx={"lanlan_name": "Rin"}) == "Rin"
    assert plugin.call("who") == "Mio"


def test_private_registrations_reach_the_host(neko, load):
    plugin = load(
        """
        def __init__(self, ctx):
            super().__init__(ctx)
            self.include_router(Part())
            for router in self._routers:
                for id, entry in router.collect_entries().items():
                    setattr(entry.handler.__func__, UI_ACTION_META_ATTR, {"id": id})

        @llm_tool(name="look")
        def look(self): ...

        @lifecycle(id="startup")
        async def startup(self):
            self._notify_llm_tool_registered(self._llm_tools["look"])
            self._static_ui_config = {"enabled": True, "directory": str(self.plugin_dir / "web")}
            self._notify_static_ui_registered(self._static_ui_config)
            self.register_music_domains("music.example")
            await self.ctx.push_message_async(parts=[{"type": "text", "text": "up"}])
        """,
        module="""
        from plugin.sdk.plugin.ui import UI_ACTION_META_ATTR
        from plugin.sdk.shared.core.router import PluginRouter

        class Part(PluginRouter):
            @plugin_entry()
            def part(self): ...
        """,
        files={"web/index.html": "<p>page"},
    )
    listed = neko.host.plugins["demo"]
    assert set(plugin.entries) == {"part", "__llm_tool__look"}
    assert listed.report.handlers["plugin_entry", "part"].ui_action == {"id": "part"}
    assert listed.report.pages.static_ui.directory == str(listed.folder / "web")
    allowed, said = plugin.pushes
    assert (allowed["parts"][0]["domains"], said["content"]) == (["music.example"], "up")


def test_a_plugin_may_ask_whether_a_part_of_the_application_is_there(load):
    plugin = load("""
        @plugin_entry()
        def found(self):
            import importlib.util
            return [importlib.util.find_spec(name) for name in ("main_logic.core", "utils.web_scraper")]
    """)
    assert plugin.call("found") == [None, None]
