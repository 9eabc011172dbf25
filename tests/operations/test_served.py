"""What the operator of a served host sees: config, history, readiness and the console."""

import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from browser import assert_accessible, chromium, page, sign_in  # noqa: F401
from companion.provider import calls
from nekohost.cli.main import main
from support import cli, serve, wait_for, write_plugin

BODY = """
class Settings(PluginSettings):
    model_config = {"toml_section": "demo"}
    volume: int = Field(5, le=10)
    code: str = "abc"

@plugin_entry()
async def setting(self, key): return await self.config.get(key)

@ui.action(tone="danger")
@plugin_entry()
async def wipe(self, table): return "wiped"

@plugin_entry(timeout=0)
async def linger(self): await asyncio.Future()
"""
PUBLIC = "https://neko.example.test"
CONFIG = '[other]\nratio = 0.5\nsince = 2020-01-02\n"a.b" = true\ntags = ["x"]'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    module = "from plugin.sdk.plugin.settings import PluginSettings"
    return write_plugin(tmp_path_factory.mktemp("code"), BODY, module=module, manifest=CONFIG)


@pytest.fixture(scope="module")
def server(tmp_path_factory, folder):
    with serve(tmp_path_factory.mktemp("data"), folder) as server:
        server.plugin("demo")
        yield server


@pytest.fixture
def config(server, capsys):
    def config(*arguments):
        status = main(["config", "demo", *arguments, "--data", str(server.data)])
        return status, "".join(capsys.readouterr()).strip()

    return config


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("demo.volume", "7", 7),
        ("demo.code", "007", "007"),
        ("other.ratio", "2", 2.0),
        ("other.since", "2027-01-04", "2027-01-04"),
        ('other."a.b"', "false", False),
        ("other.tags", '["猫", "y"]', ["猫", "y"]),
    ],
)
def test_a_key_keeps_its_type_and_returns_to_its_default(server, config, key, text, value):
    default = config(key)
    assert config(f"{key}={text}") == (0, "Saved.")
    table, name = key.replace('"', "").split(".", 1)
    seen = server.call("demo", "setting", key=table)["data"][name]
    assert (seen, type(seen)) == (value, type(value))
    assert config(key) == (0, "2.0" if text == "2" else text)
    config(key, "--unset")
    assert config(key) == default


@pytest.mark.parametrize(
    ("pair", "complaint"),
    [
        ("demo.volume=99", "less than or equal to 10"),
        ("other.ratio=much", "must be a number"),
        ("other.ratio.x=1", "is not a table"),
        ("plugin.name=x", "comes from plugin.toml"),
        ("a..b=1", "is not a key"),
        ("other.absent", "has no value"),
    ],
)
def test_a_bad_key_or_value_changes_nothing(config, pair, complaint):
    before = config()
    status, said = config(pair)
    assert (status, complaint in said, config()) == (1, True, before), said


def test_a_change_goes_to_the_active_profile(server, config):
    server.http.post("/api/plugins/demo/config/profiles", json={"name": "night"})
    assert config("demo.volume=1") == (0, "Saved in the profile 'night'.")
    assert "Check its spelling" in config("demo.volme=1")[1]
    server.http.delete("/api/plugins/demo/config/profiles?name=night")
    assert config("demo.volume") == (0, "5")


def test_readiness_fails_only_while_a_wanted_plugin_is_down(server, folder):
    def ready():
        reply = httpx.get(f"{server.url}/ready", trust_env=False)
        return reply.status_code, reply.json()["down"]

    assert ready() == (200, 0)
    source = (code := folder / "__init__.py").read_bytes()
    code.write_text("raise ValueError")
    server.http.post("/plugin/demo/reload")
    assert ready() == (503, 1)
    code.write_bytes(source)
    server.http.post("/plugin/demo/start")
    server.http.post("/plugin/demo/stop")
    assert ready() == (200, 0)
    server.http.post("/plugin/demo/start")


def test_history_outlasts_a_kill(tmp_path, folder, shared_provider, page, capfd):  # noqa: F811
    def rows_on_disk():
        with closing(sqlite3.connect(tmp_path / "nekohost/history.db")) as db:
            return db.execute("SELECT count(*) FROM batches").fetchone()[0]

    with (
        serve(tmp_path, folder, "--public-url", PUBLIC, env=shared_provider.environ) as server,
        ThreadPoolExecutor() as pool,
    ):
        server.plugin("demo")
        shared_provider.script(calls(("demo__wipe", {"table": "notes"})))
        turn = pool.submit(server.http.post, "/api/chat", json={"text": "Wipe"})
        [asked] = wait_for(lambda: server.http.get("/api/approvals").json()["approvals"])
        proxied = {"X-Forwarded-For": "192.0.2.7"}
        server.http.post(f"/api/approvals/{asked['id']}", json={"allow": True}, headers=proxied)
        turn.result()
        assert server.http.get("/api/history").json()["runs"][0]["args"] == {"table": "notes"}
        token = server.cli("token", "create", "cron", "--plugins", "demo").stdout.strip()
        linger = {"plugin_id": "demo", "entry_id": "linger"}
        server.http.post("/runs", json=linger, headers={"Authorization": f"Bearer {token}"})
        server.http.post("/api/call/other/spy", headers={"Authorization": f"Bearer {token}"})
        wait_for(lambda: rows_on_disk() == 3)
        assert "other:spy {}  failed (FORBIDDEN)" in server.cli("history").stdout
        server.process.kill()
    assert re.search(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d demo: running", capfd.readouterr().out, re.M)

    assert [line[21:] for line in cli("history", "--data", tmp_path).stdout.splitlines()] == [
        """model  demo:wipe {"table": "notes"}  succeeded  """
        "allowed with the host's token from 192.0.2.7",
        "http (token cron)  demo:linger {}  failed (CANCELED)",
        "http (token cron)  other:spy {}  failed (FORBIDDEN)",
    ]
    assert cli("config", "demo", "demo.code", "--stdin", "--data", tmp_path, input="é\r\n").stdout
    with serve(tmp_path, folder) as server:
        assert server.call("demo", "setting", key="demo.code")["data"] == "é"
        assert len(json.loads(server.cli("history", "--token", "cron", "--json").stdout)) == 2
        sign_in(page, server)
        page.goto(f"{server.url}/history?status=approvals")
        expect(page.get_by_role("row")).to_contain_text(
            ["Approval", "token cron", "Allowed with the host's token"]
        )
        assert_accessible(page)
        page.get_by_role("link", name="wipe").click()
        expect(page.get_by_role("main")).to_contain_text('"table": "notes"')
        expect(page.get_by_role("main")).to_contain_text("Results are kept only")
        page.close()
