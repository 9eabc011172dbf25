"""Parameters whose names a provider would refuse."""

from mcp import Client

from mcp_tools.launching import over_stdio
from models.mock_server import keys_in
from nekohost.tools.aliases import with_aliases, without_aliases
from nekohost.tools.schemas import strict_schema
from support import serve, write_plugin

PLUGIN = """
    @plugin_entry()
    async def weather(self, 城市: str):
        return 城市
"""


def test_aliases_reach_into_lists_and_unions_and_map_back():
    stop = {"properties": {"站 名": {"type": "string"}, "站/名": {"type": "string"}}}
    route = {"anyOf": [{"type": "string"}, {"type": "array", "items": stop}]}
    schema = strict_schema({"properties": {"路线": route, "days": {"type": "integer"}}})
    outer, days, first, second = keys_in(with_aliases(schema))
    assert (days, f"{outer}{first}{second}".isascii()) == ("days", True)
    given = {outer: [{first: "a", second: "b"}], "days": 2}
    assert without_aliases(given, schema) == {"路线": [{"站 名": "a", "站/名": "b"}], "days": 2}


async def test_an_mcp_client_is_given_the_alias_and_may_use_either_name(tmp_path):
    with serve(tmp_path / "data", write_plugin(tmp_path, PLUGIN)) as server:
        async with Client(over_stdio(server.data)) as client:
            [tool] = (await client.list_tools()).tools
            [alias] = tool.input_schema["required"]
            results = [await client.call_tool(tool.name, {k: "Kyoto"}) for k in (alias, "城市")]
    assert alias.isascii()
    assert [(each.is_error, "Kyoto" in each.content[0].text) for each in results] == [
        (False, True)
    ] * 2
