"""A plugin's models, budget and spending in the manager, and over HTTP."""

import pytest
from playwright.sync_api import expect

from browser import assert_accessible, press
from models.gateways import USAGES
from models.mock_openai import ChatCompletions
from models.mock_server import KEY
from support import serve, wait_for, write_plugin

ASKER = """
@plugin_entry(timeout=120)
async def ask(self):
    client = await self.ctx.models.get_client()
    await client.chat.completions.create(model="chat", messages=[{"role": "user", "content": "?"}])

@plugin_entry()
def read(self, route):
    import json, urllib.request
    from config import USER_PLUGIN_BASE
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return json.load(opener.open(f"{USER_PLUGIN_BASE}/api/model-config/{route}"))
"""


@pytest.fixture(scope="module")
def provider():
    with ChatCompletions() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    with serve(root / "data", write_plugin(root, ASKER, manifest=USAGES)) as server:
        for fields in ({"name": "Large"}, {"name": "Small", "model": "small", "vision": False}):
            server.http.post("/api/models", json=provider.settings | fields).raise_for_status()
        yield server


def test_a_plugin_reads_its_own_bindings_with_no_token(server):
    bindings = server.call("demo", "read", route="plugins/demo/bindings")["data"]
    assert (bindings["ready"], bindings["requirements"]["chat"]["status"]) == (True, "bound")
    slots = server.call("demo", "read", route="slots")["data"]["slots"]
    assert [slot["name"] for slot in slots] == ["Large", "Small"]
    assert KEY not in str(slots)
    for route in ("slots", "plugins/demo/bindings"):
        anonymous = server.http.get(f"/api/model-config/{route}", headers={"Authorization": ""})
        assert anonymous.status_code == 401


def test_the_user_picks_a_model_sees_what_is_spent_and_sets_the_budget(visit, server, provider):
    def view():
        return server.http.get("/api/plugins/demo/models").json()

    page = visit("/plugins/demo/access", server)
    page.get_by_label("look").select_option(label="Small")
    expect(page.get_by_text("It needs a model that takes images.")).to_be_visible()
    page.get_by_label("Small talk").select_option(label="Small")
    wait_for(lambda: page.title() and all(usage["model_id"] for usage in view()["usages"]))
    server.call("demo", "ask")
    assert provider.last["model"] == "small"
    expect(page.get_by_text("Today: 18 of 200,000 tokens")).to_be_visible(timeout=15_000)

    page.get_by_label("Tokens a day").fill("20")
    press(page, "Save")
    expect(page.get_by_text("Today: 18 of 20 tokens")).to_be_visible()
    for _ in range(2):
        assert "429" in str(server.call("demo", "ask")["error"])
    expect(page.get_by_text("has used 18 of its 20 tokens")).to_be_visible()
    assert [item["kind"] for item in server.http.get("/api/inbox").json()["items"]] == ["budget"]
    assert_accessible(page)

    page = visit("/access", server)
    expect(page.get_by_role("row", name="Budget reached")).to_contain_text("182018")
    for bad in ({"daily_tokens": -1}, {"usages": {"other": None}}, {"usages": {"chat": "gone"}}):
        assert server.http.patch("/api/plugins/demo/models", json=bad).is_client_error
    server.http.patch("/api/plugins/demo/models", json={"daily_tokens": None})
    assert server.call("demo", "ask")["success"]
