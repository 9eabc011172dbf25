"""No request gets a server error.

The host reads whatever the installer's `?path=` or `?source=`, or `/mcp/paths`, names. Those are
not fuzzed, and nor is adding an MCP server, whose command it would run.
"""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nekohost.companion.settings import Settings
from nekohost.models import SavedModel
from packages.samples import build, write_release
from support import write_files

# Schemathesis reads each reply to its end, so the streams have a test of their own.
STREAMS = {
    "/api/events": ["locale", "runs", "reports", "metrics", "logs", "bus"],
    "/api/chat/events": ["unknown"],
    "/plugin/hello/ui-api/events": ["unknown"],
}
KNOWN_PLUGINS = """
[dictionaries.plugins]
values = ["hello", "notes"]

[parameters]
plugin_id = { dictionary = "plugins", probability = 0.8 }
"""

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))


def objects(**fields):
    """Any of these fields, each with a fitting value or any other."""
    return st.fixed_dictionaries({}, optional={name: it | values for name, it in fields.items()})


@pytest.fixture
def fuzz(long_run):
    """Decorates a check, and runs it on many examples."""
    many = settings(max_examples=500 if long_run else 50)
    return lambda *strategies: lambda check: many(given(*strategies)(check))()


def test_schemathesis_finds_no_server_error(server, shared_provider, tmp_path, long_run):
    schema = server.http.get("/openapi.json").json()
    for route in ("/api/packages/plan", "/api/packages/install"):
        operation = schema["paths"][route]["post"]
        operation["parameters"] = [
            it for it in operation["parameters"] if it["name"] not in ("path", "source")
        ]
    del schema["paths"]["/api/mcp-servers"]["post"]
    write_files(tmp_path, {"openapi.json": json.dumps(schema), "schemathesis.toml": KNOWN_PLUGINS})
    command = [
        *(sys.executable, "-Xutf8", "-m", "schemathesis.cli", "run", "openapi.json"),
        *("--url", server.url, "--header", f"Authorization: Bearer {server.token}"),
        *("--checks", "not_a_server_error", "--exclude-path-regex", "/events$"),
        *("--phases", "fuzzing", "--seed", "1", "--generation-database", "none"),
        *("--max-examples", "60" if long_run else "10", "--request-timeout", "60"),
    ]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, encoding="utf-8", errors="replace"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"\d+ generated", done.stdout)
    assert shared_provider.requests


@pytest.mark.parametrize("path", STREAMS)
def test_a_stream_begins_or_is_refused(server, fuzz, path):
    words = st.sampled_from(["hello", "messages", "true", "0", "-1", "inf", "nan"]) | st.text()

    @fuzz(st.dictionaries(st.sampled_from(STREAMS[path]), words))
    def check(query):
        with server.http.stream("GET", path, params=query) as reply:
            assert not reply.is_server_error
            next(reply.iter_bytes())  # Raises if the stream breaks off after its headers.


def test_any_settings_are_saved_or_refused_and_the_chat_goes_on(server, fuzz):
    names = st.sampled_from(Settings.__struct_fields__ + SavedModel.__struct_fields__)

    @fuzz(st.dictionaries(names, scalars, max_size=2), objects(text=st.text(st.characters())))
    def check(changes, message):
        for method, path, body in [
            ("POST", "/api/chat/settings/test", changes),
            ("PATCH", "/api/chat/settings", changes),
            ("POST", "/api/chat", message),
        ]:
            # A tiny timeout_seconds rightly makes the model fail, with another 5xx.
            assert server.http.request(method, path, content=json.dumps(body)).status_code != 500

    server.http.patch("/api/chat/settings", json={"timeout_seconds": 120}).raise_for_status()
    assert server.http.post("/api/chat", json={"text": "hi"}).json() == {"reply": "ok"}


def test_a_damaged_package_is_installed_or_refused(server, fuzz, tmp_path):
    package = build(write_release(tmp_path / "demo")).read_bytes()
    damage = st.dictionaries(st.sampled_from(range(len(package))), st.integers(0, 255), max_size=3)

    @fuzz(damage)
    def check(changes):
        body = bytes(changes.get(index, byte) for index, byte in enumerate(package))
        for route in ("plan", "install"):
            assert not server.http.post(f"/api/packages/{route}", content=body).is_server_error


HELLO = {
    "jsonrpc": "2.0",
    "id": "hello",
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "fuzz", "version": "1"},
    },
}
mcp_requests = st.fixed_dictionaries(
    {
        "jsonrpc": st.just("2.0"),
        "id": st.uuids().map(str),
        "method": st.sampled_from(["tools/call", "tools/list", "initialize", "ping", "unknown"]),
        "params": objects(
            name=st.sampled_from(["notes__add", "notes__find", "units__convert"]),
            arguments=objects(text=st.text(), tags=st.just('["a"]'), value=st.floats()),
            _meta=objects(progressToken=st.integers()),
        ),
    }
)


def test_any_mcp_message_is_answered_or_refused(server, fuzz):
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    session = server.http.post("/mcp", json=HELLO, headers=headers).headers["Mcp-Session-Id"]
    headers["Mcp-Session-Id"] = session

    @fuzz(mcp_requests | values)
    def check(message):
        for path, first in (("/mcp", ""), ("/mcp/pipe", f"{json.dumps(HELLO)}\n")):
            body = f"{first}{json.dumps(message)}\n"
            assert not server.http.post(path, content=body, headers=headers).is_server_error

    listing = {"jsonrpc": "2.0", "id": "last", "method": "tools/list"}
    assert "notes__add" in server.http.post("/mcp", json=listing, headers=headers).text
