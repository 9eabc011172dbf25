"""The official client, of both eras of the protocol, over both transports."""

import asyncio
import base64
import json
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from companion.provider import image
from mcp_tools.launching import over_stdio
from support import EXAMPLES, cli, eventually, is_alive, serve, write_plugin

MODELS = """
    class Found(BaseModel):
        count: int
        note: str | None
        raw: str = ""
"""
PLUGIN = """
    @plugin_entry(name="Search", description="Find things", llm_result_fields=["summary"])
    async def search(self, ids: list[int]):
        return Ok({"summary": f"猫 {sum(ids)}", "raw": "private"})

    @plugin_entry(llm_result_model=Found)
    async def typed(self, count: Any):
        return {"count": count, "note": None, "raw": "private"}

    @ui.action(confirm=True)
    @plugin_entry(metadata={"annotations": {"readOnlyHint": True}})
    async def refuse(self):
        return Err(SdkError("no funds"))

    @llm_tool()
    async def echo_image(self, data):
        return {"output": "here", "images": [{"data_b64": data, "mime": "image/png"}]}

    @plugin_entry()
    async def work(self, tag: str):
        await self.run_update(progress=0.5, message="halfway")
        await self.run_update(message="still halfway")
        try:
            await asyncio.sleep(60)
        finally:
            self.cancelled = tag

    @plugin_entry()
    async def echo(self, text: str):
        return text

    @plugin_entry()
    async def mirror(self, rows: list[dict]):
        return {"rows": rows, "summary": "For {MASTER_NAME}"}

    @plugin_entry(metadata={"agent_hidden": True})
    async def inspect(self, add=None):
        if add:
            self.register_dynamic_entry(add, lambda: 1)
        return getattr(self, "cancelled", None)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with serve(folder / "data", write_plugin(folder, PLUGIN, module=MODELS)) as server:
        yield server


@pytest.fixture(params=["stdio-auto", "stdio-legacy", "http-auto", "http-legacy"])
def connect(request, server):
    transport, mode = request.param.split("-")

    @asynccontextmanager
    async def connect(**options):
        headers = {"Authorization": f"Bearer {server.token}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
            over_http = streamable_http_client(f"{server.url}/mcp", http_client=http)
            target = over_http if transport == "http" else over_stdio(server.data)
            async with Client(target, mode=mode, **options) as client:
                yield client

    connect.tag = request.param
    return connect


async def test_tools_are_listed_and_called_as_for_the_companion(connect):
    async with connect() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert "demo__inspect" not in tools
        assert tools["demo__refuse"].annotations.destructive_hint
        assert tools["demo__refuse"].annotations.read_only_hint is False
        assert tools["demo__search"].annotations is None
        assert (tools["demo__search"].title, tools["demo__search"].description) == (
            "Search",
            "[demo] Find things",
        )
        found = await client.call_tool("demo__search", {"ids": "[1, 2]"})
        assert found.structured_content == json.loads(found.content[0].text) == {"summary": "猫 3"}

        for name, reason in (("demo__refuse", "no funds"), ("demo__inspect", "no tool")):
            failed = await client.call_tool(name)
            assert failed.is_error
            assert reason in failed.content[0].text

        data = base64.b64encode(image()).decode()
        text, picture = (await client.call_tool("echo_image", {"data": data})).content
        assert (text.text, picture.data, picture.mime_type) == ("here", data, "image/png")

        assert tools["demo__typed"].output_schema["properties"].keys() == {"count", "note"}
        typed = await client.call_tool("demo__typed", {"count": 2})
        assert typed.structured_content == {"count": 2, "note": None}
        mistyped = await client.call_tool("demo__typed", {"count": "many"})
        assert mistyped.is_error
        assert "has run" in mistyped.content[0].text
        assert '"count":"many"' in mistyped.content[0].text
        assert (await client.call_tool("demo__typed")).structured_content is None

        rows = [{"id": n, "text": '猫 "\\\n', "in": [{}]} for n in range(8000)]
        large, small = await asyncio.gather(
            client.call_tool("demo__mirror", {"rows": rows}),
            client.call_tool("demo__mirror", {"rows": rows[:1]}),
        )
        assert large.structured_content == json.loads(large.content[0].text)
        assert large.structured_content == {**small.structured_content, "rows": rows}


def test_a_secret_among_megabytes_of_arguments_reaches_only_the_plugin(load):
    plugin = load("@plugin_entry()\nasync def log_in(self, password, filler): return password")
    run = plugin.run("log_in", password="hunter2", filler="x" * 2_000_000)
    assert run.data() == "hunter2"
    assert b"hunter2" not in run.encoded_args


async def test_a_named_token_has_its_own_tools_and_sessions(server, tmp_path):
    paths = [str(write_plugin(tmp_path, "@plugin_entry()\nasync def hi(self): ...", id="other"))]
    server.http.post("/mcp/paths", json={"paths": paths})
    token = server.cli("token", "create", "limited", "--plugins", "other").stdout.strip()
    headers = {"Authorization": f"Bearer {token}"}

    async def reuse_session_as_owner(request):
        if session := request.headers.get("mcp-session-id"):
            statuses.add(
                server.http.delete("/mcp", headers={"mcp-session-id": session}).status_code
            )

    statuses = set()
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        http.event_hooks["request"].append(reuse_session_as_owner)
        for mode in ("auto", "legacy"):
            transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                assert [tool.name for tool in (await client.list_tools()).tools] == ["other__hi"]
                assert not (await client.call_tool("other__hi")).is_error
                refused = await client.call_tool("demo__echo", {"text": "hi"})
                assert "There is no tool" in refused.content[0].text
    assert statuses == {404}


async def test_progress_arrives_and_cancelling_ends_the_handler(connect, server):
    heard = []

    async def hear(*notice):
        heard.append(notice)

    async with connect() as client:
        call = client.call_tool("demo__work", {"tag": connect.tag}, progress_callback=hear)
        working = asyncio.create_task(call)
        await eventually(lambda: len(heard) == 2)
        assert heard[0] == (0.5, 1, "halfway")
        assert heard[1][0] > 0.5
        working.cancel()
        await eventually(lambda: server.call("demo", "inspect")["data"] == connect.tag)


async def test_a_new_entry_is_announced(connect, server):
    changed = asyncio.Event()

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    async with connect(message_handler=hear) as client, AsyncExitStack() as stack:
        assert client.server_capabilities.tools.list_changed
        await client.list_tools()
        if connect.tag.endswith("auto"):
            changes = await stack.enter_async_context(client.listen(tools_list_changed=True))
        heard = asyncio.ensure_future(anext(changes) if "auto" in connect.tag else changed.wait())
        for attempt in range(30):  # An older client opens its stream for notices in its own time.
            server.call("demo", "inspect", add=f"{connect.tag}{attempt}")
            if (await asyncio.wait([heard], timeout=1))[0]:
                break
        assert heard.result()
        assert f"demo__{connect.tag}0" in [tool.name for tool in (await client.list_tools()).tools]


async def test_megabytes_cross_the_pipe_and_a_path_joins_the_running_host(server):
    async with Client(over_stdio(server.data, EXAMPLES / "hello")) as client:
        assert "hello__greet" in [tool.name for tool in (await client.list_tools()).tools]
        text = "猫\n" * 1_000_000
        assert (await client.call_tool("demo__echo", {"text": text})).content[0].text == text


def test_a_bad_path_is_named_with_or_without_a_host(server, tmp_path):
    for data in (server.data, tmp_path):
        failed = cli("mcp", "--port", 0, "--data", data, tmp_path / "absent", input="")
        assert (failed.returncode, failed.stdout) == (1, "")
        assert failed.stderr.startswith(f"error: {tmp_path / 'absent'} is not a plugin")


async def test_clients_share_the_host_that_one_started_and_it_ends_after_the_last(tmp_path):
    plugin = write_plugin(tmp_path, "@plugin_entry()\nasync def pid(self): return os.getpid()")
    first_left = asyncio.Event()
    both_there = asyncio.Barrier(2)
    # On Windows this client's job ends the host that it started, as docs/mcp.md says.
    outlasts_its_starter = sys.platform != "win32"

    async def use(is_first):
        async with Client(over_stdio(tmp_path / "data", plugin)) as client:
            pids = [(await client.call_tool("demo__pid")).content[0].text]
            await both_there.wait()
            if not is_first and outlasts_its_starter:
                await first_left.wait()
                pids.append((await client.call_tool("demo__pid")).content[0].text)
        first_left.set()
        return pids

    first, second = await asyncio.gather(use(True), use(False))
    assert second == first * (2 if outlasts_its_starter else 1)
    await eventually(lambda: not is_alive(int(first[0])))


def test_serving_imports_neither_sdk_until_it_is_used():
    probe = "import sys, nekohost.server.app; print({'mcp', 'openai'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"
