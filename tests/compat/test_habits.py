"""What published plugins do that N.E.K.O's documentation never mentions."""

import sqlite3
from contextlib import closing

import msgspec
import pytest

from nekohost import HostError

ASSIGNED = [
    "logger", "config", "store", "state", "db", "bus", "plugins", "i18n", "metadata", "plugin_id",
    "config_dir", "_llm_tools", "_routers", "_static_ui_config", "_config", "_state", "_entries",
]  # fmt: skip


def test_a_plugin_may_use_the_base_classs_names_for_its_own_things(load):
    plugin = load(
        f"""
        def __init__(self, ctx):
            super().__init__(ctx)
            for name in {ASSIGNED}:
                setattr(self, name, name)

        @plugin_entry()
        async def list_entries(self):
            self.register_dynamic_entry("later", lambda: "added")
            self.push_message(parts=[{{"type": "text", "text": "sent"}}])
            return [getattr(self, name) for name in {ASSIGNED}]
        """
    )
    assert plugin.call("list_entries") == ASSIGNED
    assert plugin.call("later") == "added"
    assert plugin.pushes[0]["content"] == "sent"


def test_handlers_are_found_in_mixins_and_under_wrappers_but_properties_are_left_alone(load):
    plugin = load(
        module="""
        import functools

        def shouted(method):
            @functools.wraps(method)
            async def wrapper(*args, **options):
                return (await method(*args, **options)).upper()
            return wrapper

        class Entries:
            @shouted
            @plugin_entry()
            async def outer(self, word: str):
                return word

            @plugin_entry()
            @shouted
            async def _inner(self, word: str):
                return word

            @property
            def client(self):
                os._exit(1)

        class NekoPluginBase(Entries, NekoPluginBase): ...
        """
    )
    assert [plugin.call(entry, word="hi") for entry in ("outer", "_inner")] == ["HI", "HI"]
    assert plugin.entries["_inner"]["input_schema"]["required"] == ["word"]


def test_tasks_from_the_constructors_loop_startup_and_the_loop_hook_all_last(neko, load):
    plugin = load(
        """
        def __init__(self, ctx):
            super().__init__(ctx)
            self.asked = asyncio.Event()
            self.tasks = [asyncio.get_event_loop().create_task(self.asked.wait())]

        @lifecycle(id="startup")
        async def startup(self):
            self.tasks.append(asyncio.create_task(self.asked.wait()))

        async def _on_command_loop_start(self):
            self.tasks.append(asyncio.create_task(self.asked.wait()))

        @plugin_entry()
        async def ask(self):
            self.asked.set()
            return await asyncio.gather(*self.tasks)
        """
    )
    assert plugin.call("ask") == [True, True, True]


def test_a_plugin_whose_startup_returns_an_error_can_still_be_given_its_key(load):
    plugin = load(
        """
        @lifecycle(id="startup")
        async def startup(self, **_):
            return Err({"code": "NO_KEY", "message": "no key"})

        @plugin_entry()
        async def set_key(self, key, **_):
            await self.ctx.update_own_config({"demo": {"key": key}})
        """
    )
    plugin.call("set_key", key="k")
    assert (plugin.info["status"], plugin.config["demo"]) == ("running", {"key": "k"})


def test_a_manifest_with_odd_values_and_unknown_tables_loads(load):
    plugin = load(
        manifest="""
        version = "0.0.1(?)"
        author = "Ada"
        auto_start = "yes"
        keywords = "(unclosed"
        homepage = "https://example.com"
        [plugin.safety]
        sync_call_in_handler = "warn"
        [plugin.models.vision]
        required = true
        [plugin_runtime]
        priority = 5
        timeout = "soon"
        [plugin_state]
        backend = "memory"
        [adapter]
        mode = "hybrid"
        """
    )
    assert (plugin.info["status"], plugin.info["author"]) == ("running", {"name": "Ada"})
    assert any("plugin_runtime.timeout" in warning for warning in plugin.info["warnings"])


METHODS = """
    @plugin_entry(name="Decorated")
    async def repeated(self): ...

    async def legacy(self, word: str):
        return word

    async def private(self): ...
"""


@pytest.mark.parametrize("table", ["entries", "plugin.entries"])
def test_a_manifest_may_repeat_entries_or_expose_plain_methods(load, table):
    items = ['id = "repeated"\nname = "Listed"', 'id = "legacy"\ntimeout = "long"', 'id = "gone"']
    plugin = load(METHODS, manifest="".join(f"[[{table}]]\n{item}\n" for item in items))
    names = {id: entry["name"] for id, entry in plugin.entries.items()}
    assert names == {"repeated": "Decorated", "legacy": "legacy"}
    assert plugin.call("legacy", word="old") == "old"


def test_config_cannot_expose_a_method(load):
    plugin = load(METHODS, config={"entries": ["private"]})
    with pytest.raises(HostError, match="no entry 'private'"):
        plugin.call("private")


def test_a_store_that_an_older_release_kept_beside_the_code_is_copied_in(load, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old, old:
        old.execute("CREATE TABLE kv_store (key TEXT PRIMARY KEY, value, created_at, updated_at)")
        old.execute("INSERT INTO kv_store VALUES ('a', ?, 0, 0)", [msgspec.msgpack.encode([1])])
    assert load(files={"store.db": (tmp_path / "old.db").read_bytes()}).store == {"a": [1]}


def test_a_wrapper_may_supply_an_argument_or_keep_the_call_context(load):
    plugin = load(
        """
        @plugin_entry(input_schema={"type": "object"})
        @with_character
        async def greet(self, character, word):
            return f"{word}, {character}"
        """,
        module="""
        import functools

        def with_character(method):
            @functools.wraps(method)
            async def wrapper(self, _ctx, **options):
                return await method(self, _ctx["lanlan_name"], **options)
            return wrapper
        """,
    )
    assert plugin.call("greet", word="Hi", _ctx={"lanlan_name": "Mio"}) == "Hi, Mio"


def test_a_table_with_unset_fields_can_be_saved(load):
    plugin = load(
        """
        @plugin_entry()
        async def save(self):
            await self.config.set("backup.schedule", {"days": 3, "last_run_at": None})
        """
    )
    plugin.call("save")
    assert plugin.config["backup"] == {"schedule": {"days": 3}}


def test_a_library_among_the_dependencies_of_an_old_manifest_does_not_block_the_start(load):
    plugin = load(manifest='dependencies = ["requests", "httpx>=0.27"]')
    assert sum("pyproject.toml" in warning for warning in plugin.info["warnings"]) == 2


def test_a_method_with_a_model_parameter_serves_as_both_entry_and_tool(load):
    plugin = load(
        """
        @llm_tool(name="play", parameters=Song.model_json_schema())
        @plugin_entry()
        async def play(self, params: Song, **_):
            return params.title
        """,
        module="class Song(BaseModel):\n    title: str",
    )
    assert [plugin.call(entry, title="Rain") for entry in plugin.entries] == ["Rain", "Rain"]
