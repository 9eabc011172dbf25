"""The file of servers, as other clients write it and as the manager changes it."""

import json
from pathlib import Path

import msgspec
import pytest

from nekohost.host import HostError
from nekohost.mcp_client.folders import plugin_id_of
from nekohost.mcp_client.masks import Masks
from nekohost.mcp_client.server_entry import ServerEntry, readable_part
from nekohost.mcp_client.servers_file import ServersFile

URL = "https://a.invalid"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / ".vscode" / "mcp.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8-sig")
        return ServersFile(path)

    return read


def test_vs_codes_file_is_read_with_its_comments_and_never_overwritten(read, tmp_path):
    file = read("""{ // Mine
        "servers": {"a": {"command": "x", "args": ["${workspaceFolder}", "//,]", 8, /* ! */],},},
    }""")
    assert file.entry("a").args == [str(tmp_path), "//,]", "8"]
    with pytest.raises(HostError, match="has comments"):
        file.save()
    assert read({"mcp": {"servers": {"a": {"command": "x"}}}}).entry("a").command == "x"


@pytest.mark.parametrize(
    ("item", "transports"),
    [
        ({"type": "streamable_http", "url": f"{URL}/sse"}, ["http"]),
        ({"transport": "SSE", "serverUrl": URL}, ["sse"]),
        ({"url": f"{URL}/sse/?key=1"}, ["sse", "http"]),
        ({"url": URL, "headers": None}, ["http", "sse"]),
    ],
)
def test_the_transport_follows_the_type_or_else_the_url(read, item, transports):
    assert read({"mcpServers": {"a": item}}).entry("a").transports == transports


def test_variables_have_defaults(read, monkeypatch):
    monkeypatch.setenv("SET", "set")
    monkeypatch.setenv("EMPTY", "")
    args = ["${SET:-no}", "${UNSET:-a:-b}/${env:SET}", "${EMPTY:-c}", "${UNSET:-}", "${userHome}"]
    entry = read({"servers": {"a": {"command": "x", "args": args, "env": {"A": True}}}}).entry("a")
    assert entry.args == ["set", "a:-b/set", "c", "", str(Path.home())]
    assert entry.env == {"A": "true"}


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        ({}, "needs a command or a url"),
        ("npx", "must be an object"),
        ({"command": "x", "args": "-y"}, "args"),
        ({"type": "ws", "url": URL}, "its type is 'ws'"),
        ({"url": "a.invalid"}, "must begin with http"),
        ({"url": "http://[::1"}, "name a host"),
        ({"url": "${UNSET_FOR_THIS_TEST}"}, "UNSET_FOR_THIS_TEST is not set"),
        ({"url": "${input:api-key}"}, "only VS Code"),
    ],
)
def test_a_faulty_item_is_named(read, item, reason):
    with pytest.raises(HostError, match=rf"mcpServers\.other.*{reason}"):
        read({"mcpServers": {"other": item}}).entry("other")


def test_a_faulty_item_can_be_mended_without_losing_its_other_keys():
    item = {"command": "x", "args": "-y", "env": {"KEY": "hush"}}
    assert readable_part(item) == ServerEntry(command="x", env={"KEY": "hush"})


@pytest.mark.parametrize("content", ["{oops", "[]", '{"servers": []}', '{"name": "x"}'])
def test_a_file_of_another_form_is_named(read, content):
    with pytest.raises(HostError, match=r"mcp\.json"):
        read(content)


def test_any_names_become_distinct_ids():
    names = ["a b", "a_b", "A_B", "天気", "時間", "../up", ""]
    ids = {plugin_id_of(name).lower() for name in names}
    assert len(ids) == len(names)
    assert all(each.isidentifier() for each in ids)


def test_a_key_in_a_url_or_inside_another_secret_is_hidden():
    entry = ServerEntry(
        url=f"{URL}/mcp?key=from%2Fthe-url", env={"USER": "hunter2", "LOGIN": "hunter2:password"}
    )
    said = entry.without_secrets("from/the-url from%2Fthe-url hunter2:password")
    assert said == "[hidden] [hidden] [hidden]"


def test_masks_stand_for_secrets_until_the_server_moves():
    saved = ServerEntry(
        args=["-y", "--token", "hush1", "--key=hush2", "db://me:hush3@h", "X-Key: hush4"],
        env={"A": "hush5", "B": "${B}"},
        url=f"{URL}/s/hush6789abcdefghijklmnop/mcp?key=hush7",
        headers={"Authorization": "Bearer hush8"},
    )
    masks = Masks(saved)
    assert b"hush" not in msgspec.json.encode(masks.entry)
    assert (masks.entry.args[:2], masks.entry.env["B"]) == (["-y", "--token"], "${B}")
    assert masks.restore(masks.entry) == saved
    with pytest.raises(HostError, match="type its hidden values again"):
        masks.restore(msgspec.structs.replace(masks.entry, url="https://b.invalid"))
