import pytest

from nekohost import HostError

TIMER = """
class Settings(PluginSettings):
    every: float | str = {default}

ticks = 0

@timer_interval(id="poll", seconds={seconds}, setting="settings.every")
async def poll(self):
    self.ticks += 1

@plugin_entry()
async def count(self, after: float = 0):
    await asyncio.sleep(after)
    return self.ticks

@plugin_entry()
def hurry(self):
    asyncio.run(self.config.set("settings.every", 0.01))
"""


def test_a_timer_follows_its_setting_without_waiting_out_the_old_interval(neko, load):
    plugin = load(TIMER.format(default=3600, seconds=0.01))
    assert plugin.call("count", after=0.1) == 1
    plugin.set_config({"other": {"key": 1}})
    assert plugin.call("count", after=0.05) == 1

    plugin.set_config({"settings": {"every": 0.01}})
    neko.wait_for(lambda: plugin.call("count") > 3)

    plugin.set_config({"settings": {"every": 3600}})
    ticks = plugin.call("count", after=0.05)
    assert plugin.call("count", after=0.1) == ticks

    plugin.call("hurry")
    neko.wait_for(lambda: plugin.call("count") > ticks + 3)


def test_an_unusable_interval_is_reported_and_the_declared_one_applies(neko, load):
    plugin = load(TIMER.format(default=0, seconds=3600))
    for value in (-1, "soon"):
        plugin.set_config({"settings": {"every": value}})

    assert plugin.call("count", after=0.1) == 1
    assert len([line for line in plugin.logs if "settings.every must be a number" in line]) == 3


def test_a_tool_without_parameters_takes_them_from_its_signature(load):
    plugin = load(
        """
        @llm_tool()
        async def weather(self, city: Annotated[str, "Where"], days: int = 1, _ctx=None, **_):
            return [city, days]

        @llm_tool()
        async def order(self, order: Order) -> Order:
            return order

        @llm_tool(parameters={})
        async def declared(self, hidden: int = 0): ...
        """,
        module="class Order(BaseModel):\n    count: int = Field(1, ge=1)",
    )
    schemas = {
        id.removeprefix("__llm_tool__"): it["input_schema"] for id, it in plugin.entries.items()
    }

    assert schemas["weather"] == {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "Where"},
            "days": {"type": "integer", "default": 1},
        },
        "required": ["city"],
    }
    assert schemas["order"]["properties"]["count"]["minimum"] == 1
    assert schemas["declared"]["properties"] == {}
    assert plugin.model_view("__llm_tool__order", count=2) == {"count": 2}
    with pytest.raises(HostError, match="count"):
        plugin.call("__llm_tool__order", count=0)
