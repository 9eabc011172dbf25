"""A call over MCP beside a native tool, searching 2,000 tools, and a chat's stable prefix."""

import itertools
from collections.abc import AsyncIterator
from functools import partial

from mcp import Client, StdioServerParameters

from bench.measure import Row, latency, side_by_side
from bench.peers import ARGS, mcp_stdio
from bench.prefix import prefix_row
from bench.processes import NEKOHOST, PLUGINS, scratch, served, write_plugin
from nekohost import Host
from nekohost.host.calls.callers import MODEL
from nekohost.tools.toolbox import Toolbox

PLUGIN_COUNT, ENTRIES = 20, 100
QUERIES = (
    "Please find the weather report for tomorrow and send it to the calendar",
    "帮我查询明天的天气，然后把结果发送到日历",
    "明日の天気を検索して、カレンダーに送信してください",
)

# Few words, so that a query matches most of the catalog and all of that must be ranked.
_PLUGIN = """
from itertools import product
from plugin.sdk.plugin import NekoPluginBase, lifecycle, neko_plugin

VERBS = "find 查询 検索,send 发送 送信,save 保存 保存,open 打开 開く,delete 删除 削除".split(",")
NOUNS = "weather 天气 天気,calendar 日历 カレンダー,music 音乐 音楽,mail 邮件 メール".split(",")

@neko_plugin
class Echo(NekoPluginBase):
    @lifecycle(id="startup")
    async def start(self):
        for n, (verb, noun, _) in enumerate(product(VERBS, NOUNS, range(5))):
            text = f"Use it to {verb} the {noun} report for the user, 返回结果, 結果を返します {n}"
            self.register_dynamic_entry(f"entry{n}", lambda: None, description=text)
"""


async def rows() -> AsyncIterator[Row]:
    yield await _call()
    yield await _search()
    yield await prefix_row()


async def _call() -> Row:
    async with served(PLUGINS / "echo") as server, mcp_stdio() as native:
        command = StdioServerParameters(command=NEKOHOST, args=["mcp", f"--data={server.data}"])
        async with Client(command) as client:

            async def call() -> None:
                assert not (await client.call_tool("echo__echo", ARGS)).is_error

            ours, theirs = await side_by_side(partial(latency, call), partial(latency, native))
    return Row("Call over MCP, stdio, p50", ours, "a native mcp tool", theirs, at_most=0.7)


async def _search() -> Row:
    with scratch() as folder:
        for n in range(PLUGIN_COUNT):
            keywords = f'keywords = ["topic{n}", "(?:play|播放).*{n}"]'
            write_plugin(folder / "code", f"many{n}", _PLUGIN, keywords)

        async with Host(folder / "code", data=folder / "data") as host:
            toolbox, queries = Toolbox(host, MODEL), itertools.cycle(QUERIES)
            assert len(toolbox.available()) == PLUGIN_COUNT * ENTRIES

            async def search() -> None:
                assert len(await toolbox.search(next(queries), 10)) == 10

            [seconds] = await side_by_side(partial(latency, search))
    return Row("Tool search at 2,000 entries, p50", seconds, "the limit", 0.010, at_most=1)
