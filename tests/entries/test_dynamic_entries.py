import pytest

from nekohost import HostError

SCHEMA = {"type": "object", "properties": {"cmd": {"type": "string"}}}


def test_entries_registered_from_config_at_startup_work_like_static_ones(load):
    plugin = load(
        f"""
        @lifecycle(id="startup")
        async def on_startup(self):
            commands = (await self.config.dump()).get("commands", {{}})
            for id, info in commands.items():
                self.register_dynamic_entry(
                    entry_id=id, handler=self._make_handler(info), name=info["name"],
                    input_schema={SCHEMA}, llm_result_fields=["output"],
                )
            return Ok({{"status": "ready"}})

        def _make_handler(self, info):
            async def handler(cmd: str = ""):
                return Ok({{"output": info["template"].format(cmd=cmd), "raw": 1}})
            return handler

        @plugin_entry()
        async def remove(self, id):
            return self.unregister_dynamic_entry(id)
        """,
        manifest='[commands.shout]\nname = "Shout"\ntemplate = "{cmd}!"',
    )
    for _ in range(3):
        plugin.restart()
    assert sorted(entry["id"] for entry in plugin.info["entries"]) == ["remove", "shout"]
    assert (plugin.entries["shout"]["name"], plugin.entries["shout"]["input_schema"]) == (
        "Shout",
        SCHEMA,
    )
    assert plugin.model_view("shout", cmd="hey") == {"output": "hey!"}

    assert [plugin.call("remove", id=id) for id in ("shout", "shout", "remove")] == [
        True,
        False,
        False,
    ]
    assert list(plugin.entries) == ["remove"]
    with pytest.raises(HostError, match="no entry 'shout'"):
        plugin.call("shout")


def test_a_dynamic_entry_infers_no_schema_and_can_be_switched_off_and_on(load):
    plugin = load("""
        def __init__(self, ctx):
            super().__init__(ctx)
            self.register_dynamic_entry("hi", lambda name="World", **_: Ok({"msg": f"Hi {name}"}))

        @plugin_entry()
        async def invoke(self, method, arguments=()):
            return getattr(self, method)(*arguments)

        @plugin_entry()
        async def again(self):
            self.register_dynamic_entry("hi", print)
    """)

    def invoke(method, *arguments):
        return plugin.call("invoke", method=method, arguments=arguments)

    assert plugin.entries["hi"]["input_schema"]["properties"] == {}
    assert plugin.call("hi", name="Ada") == {"msg": "Hi Ada"}
    assert (invoke("disable_entry", "hi"), invoke("disable_entry", "again")) == (True, False)
    assert "hi" not in plugin.entries
    assert plugin.run("hi").status == "failed"
    assert "is taken" in plugin.run("again").error.message
    assert [invoke("is_entry_enabled", id) for id in ("hi", "again", "no")] == [False, True, None]
    assert {entry["id"] for entry in invoke("list_entries")} == {"invoke", "again"}
    listed = {entry["id"]: entry for entry in invoke("list_entries", True)}
    assert (listed["hi"]["dynamic"], listed["hi"]["enabled"]) == (True, False)
    assert invoke("enable_entry", "hi")
    assert plugin.call("hi") == {"msg": "Hi World"}
