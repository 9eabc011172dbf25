"""What a form hides is also kept out of run history, the bus and logs."""

import pytest

from nekohost.host.plugins.secrets import MAX_SECRETS
from support import serve, write_plugin

MODULE = """
from pydantic import SecretStr

class Account(BaseModel):
    user: str
    pin: SecretStr
"""
CARELESS = """
class Settings(PluginSettings):
    model_config = {"toml_section": "demo"}
    passphrase: SecretStr = "from-the-manifest"

@plugin_entry()
async def log_in(self, password: str, accounts: list[Account] = [], extra: dict = {}, fail=False):
    everything = f"{password} {accounts} {extra} {await self.config.get('demo')}"
    self.logger.info(everything)
    print(everything, flush=True)
    self.push_message(parts=[{"type": "text", "text": everything}], metadata={"all": [everything]})
    await self.run_update(message=everything, metrics={"all": everything})
    if fail:
        raise SdkError(everything, details={"all": everything})
    return {"length": len(password), "echo": everything}

@plugin_entry()
async def turn_page(self, page_token: str): ...
"""
SETTINGS = '[demo]\npassphrase = "from-the-manifest"'
SECRETS = ["correct-horse", "pin-123456", "key-in-a-table", "from-the-manifest", "saved-later"]
ARGS = {
    "password": SECRETS[0],
    "accounts": [{"user": "ada", "pin": SECRETS[1]}],
    "extra": {"Api_Key": SECRETS[2], "max_token": 5},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = write_plugin(
        tmp_path_factory.mktemp("code"), CARELESS, module=MODULE, manifest=SETTINGS
    )
    with serve(tmp_path_factory.mktemp("data"), folder) as server:
        server.plugin("demo")
        yield server


def test_secrets_reach_the_plugin_and_nothing_that_keeps_them(server):
    assert server.call("demo", "log_in", **ARGS)["data"]["length"] == len(SECRETS[0])
    server.http.put("/plugin/demo/config", json={"config": {"demo": {"bot_token": SECRETS[4]}}})
    server.call("demo", "log_in", **ARGS, fail=True)
    server.call("absent", "log_in", **ARGS)
    server.call("demo", "mistyped", **ARGS)
    server.http.post("/plugin/demo/stop")
    server.call("demo", "log_in", **ARGS)

    runs = [each["run_id"] for each in server.http.get("/api/runs").json()["runs"]]
    paths = [f"/api/runs/{id}{part}" for id in runs for part in ("", "/args")]
    paths += [f"/runs/{id}" for id in runs]
    pages = [
        server.http.get(path).text for path in (*paths, "/api/bus/events", "/api/bus/messages")
    ]
    log = (server.data / "logs/plugin/demo.log").read_text("utf-8")

    assert (len(runs), log.count("[hidden]") > 8) == (5, True)
    assert [secret for secret in SECRETS if secret in "".join([*pages, log])] == []
    kept = {"accounts": [{"user": "ada"}], "extra": {"max_token": 5}}
    assert server.http.get(f"/api/runs/{runs[0]}/args").json() == kept
    assert server.http.post(f"/api/runs/{runs[0]}/repeat").status_code == 409


def test_an_old_run_shows_no_secret_after_many_newer_ones(server):
    server.http.post("/plugin/demo/start")
    server.call("demo", "log_in", password="the-old-one")
    [old] = server.http.get("/api/runs?limit=1").json()["runs"]
    for number in range(MAX_SECRETS):
        server.call("demo", "turn_page", page_token=f"page-{number:04}")
    shown = server.http.get(f"/api/runs/{old['run_id']}").json()
    assert ("[hidden]" in shown["result"], "the-old-one" in str(shown)) == (True, False)


def test_a_failed_start_does_not_repeat_a_secret_setting(tmp_path):
    body = """
@lifecycle(id="startup")
async def connect(self): raise ValueError(await self.config.get("demo.api_key"))
"""
    folder = write_plugin(tmp_path, body, manifest='[demo]\napi_key = "sk-in-the-config"')
    with serve(tmp_path / "data", folder) as server:
        problem = str(server.plugin("demo")["problem"])
    assert ("[hidden]" in problem, "sk-in-the-config" in problem) == (True, False)
