"""The chat and the model's settings in the manager, with double clicks, failures and detours."""

import base64
import io
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from browser import assert_accessible, chromium, page, press  # noqa: F401
from companion.pages import attach, go_to, open_chat, open_view, send
from companion.provider import calls, image, images_in, refuses, results_in, says
from support import serve, wait_for, write_plugin

PLUGIN = """
    began, may_end = threading.Event(), threading.Event()

    @plugin_entry(name="Grind")
    def grind(self):
        self.began.set()
        self.may_end.wait()

    @plugin_entry(metadata={"agent_hidden": True})
    def release(self):
        self.may_end.set()

    @plugin_entry(metadata={"agent_hidden": True})
    def has_begun(self):
        return self.began.is_set()

    @plugin_entry()
    async def note(self, text: str):
        return text

    @plugin_entry(metadata={"agent_hidden": True})
    async def push(self, text, visibility=(), ai_behavior="respond", times=1):
        for number in range(times):
            parts = [{"type": "text", "text": text.format(number)}]
            self.push_message(parts=parts, visibility=list(visibility), ai_behavior=ai_behavior)

    @plugin_entry(metadata={"agent_hidden": True})
    async def snoop(self):
        stores = (self.bus.conversations, self.bus.frames, self.bus.events)
        lists = [await store.get() for store in stores] + [await self.bus.memory.get("default")]
        return [[str(record.dump()) for record in records] for records in lists]
"""
DROP = """([target, encoded]) => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(encoded), (each) => each.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], "dropped.png", { type: "image/png" }));
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
RECORD_NOTIFICATIONS = """
    window.notified = [];
    window.Notification = class {
        static permission = "granted";
        constructor(title, { body }) { notified.push([title, body]); }
    };
"""
IS_UNCOVERED = """(control) => {
    const own = control.getBoundingClientRect();
    const toast = document.querySelector(".neko-toast").getBoundingClientRect();
    return own.right <= toast.left || own.left >= toast.right ||
        own.bottom <= toast.top || own.top >= toast.bottom;
}"""


@pytest.fixture
def browser(page):  # noqa: F811
    return page.context


@pytest.fixture
def host(shared_host, shared_provider):
    yield shared_host
    shared_provider.replies.clear()
    shared_host.http.delete("/api/chat/history")


@pytest.fixture(scope="module")
def shared_host(shared_provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("careless")
    with serve(folder / "data", write_plugin(folder, PLUGIN)) as server:
        server.http.patch("/api/chat/settings", json={"url": shared_provider.url, "model": "m"})
        server.plugin("demo")
        yield server


@pytest.fixture
def model(shared_provider):
    return shared_provider


def said(tab):
    return tab.locator("[data-kind=assistant] .chat-bubble")


def sizes_in(request):
    return [Image.open(io.BytesIO(data)).size for _, data in images_in(request)]


def test_trying_again_sends_the_same_message_with_its_picture_once(browser, host, model):
    tab = open_chat(browser, host)
    model.script(refuses(429, retry_after="60"))
    attach(tab, image())
    send(tab, "What is this?")
    expect(tab.get_by_text("is busy")).to_be_visible()
    failed, count = model.last, len(model.requests)
    tab.get_by_role("button", name="Try again").dblclick()
    expect(said(tab)).to_have_text(["ok"])
    assert (model.last["messages"][1:], len(model.requests)) == (failed["messages"][1:], count + 1)
    expect(tab.locator("[data-kind=user]")).to_have_count(1)
    expect(tab.get_by_role("button", name="Try again")).to_be_hidden()


def test_a_picture_that_a_busy_model_never_saw_goes_with_the_next_message(browser, host, model):
    tab = open_chat(browser, host)
    model.script(refuses(429, retry_after="60"))
    attach(tab, image())
    send(tab, "What is this?")
    expect(tab.get_by_text("is busy")).to_be_visible()
    send(tab, "try again")
    expect(said(tab)).to_have_text(["ok"])
    assert sizes_in(model.last) == [(64, 48)]


def test_trying_again_runs_no_tool_twice(browser, host, model):
    tab = open_chat(browser, host)
    model.script(calls(("demo__note", {"text": "milk"})), says("Half", finish=None))
    send(tab, "Note milk")
    press(tab, "Try again")
    expect(said(tab)).to_have_text(["Half", "ok"])
    assert [each["role"] for each in model.last["messages"][1:]] == ["user", "assistant", "tool"]
    assert "milk" in results_in(model.last)[0]


def test_clearing_the_history_leaves_the_words_nowhere(browser, host, model):
    tab = open_chat(browser, host)
    model.script(calls(("demo__note", {"text": "swordfish"})))
    attach(tab, image())
    send(tab, "Note swordfish")
    expect(said(tab)).to_have_text(["ok"])
    host.call("demo", "push", text="Noted", visibility=["hud"], ai_behavior="blind")
    runs = host.http.get("/api/runs").json()["runs"]
    run_id = next(run["run_id"] for run in runs if run["entry_id"] == "note")

    def traces():
        conversations, frames, events, memory = host.call("demo", "snoop")["data"]
        places = (conversations, events, memory, host.http.get(f"/api/runs/{run_id}").text)
        return [bool(frames), *("swordfish" in str(place) for place in places)]

    assert all(traces())
    press(tab, "Clear history")
    press(tab.get_by_role("dialog"), "Clear history")
    expect(tab.get_by_text("Say hello")).to_be_visible()
    assert not any(traces())
    press(tab, "Notices")
    expect(tab.get_by_text("No notices")).to_be_visible()


@pytest.mark.parametrize(
    "reply", [says("One ", threading.Event()), says("")], ids=["stop", "empty"]
)
def test_a_reminder_that_the_character_does_not_tell_is_shown(browser, host, model, reply):
    tab = open_chat(browser, host)
    model.script(reply)
    host.call("demo", "push", text="Time for tea")
    if len(reply["deltas"]) > 1:
        expect(said(tab)).to_have_text(["One"])
        press(tab, "Stop")
    expect(tab.locator("[data-kind=push]")).to_contain_text("Time for tea")
    expect(tab.get_by_text("Meant for the model")).to_be_hidden()


def test_waiting_pushes_and_unread_notices_outlast_a_killed_host(browser, provider, tmp_path):
    data, plugin = tmp_path / "data", write_plugin(tmp_path, PLUGIN)
    with serve(data, plugin, env=provider.environ) as server:
        server.http.patch("/api/chat/settings", json={"unprompted_per_hour": 0})
        server.call("demo", "push", text="It is raining", ai_behavior="read")
        server.call("demo", "push", text="Time for tea")
        server.call("demo", "push", text="Break over", visibility=["hud"], ai_behavior="blind")
        wait_for(lambda: any(b"Break over" in f.read_bytes() for f in data.rglob("chat.db-wal")))
        server.http.get("/api/inbox")  # The commit that was being written has ended.
        server.process.kill()
    with serve(data, plugin, env=provider.environ) as server:
        tab = open_view(browser, server, "/")
        press(tab, "Notices, 2 new")
        expect(tab.locator(".notice .chat-text")).to_have_text(["Time for tea", "Break over"])
        tab.get_by_role("link", name="Open").click()
        expect(tab.locator("[data-kind=push]")).to_contain_text("Time for tea")
        send(tab, "hello")
        expect(said(tab)).to_have_text(["ok"])
        assert "It is raining" in str(provider.last)


def test_words_spoken_while_other_views_are_open_are_unread_in_every_tab(browser, host, model):
    browser.add_init_script(RECORD_NOTIFICATIONS)
    first, second = (open_view(browser, host, path) for path in ("/", "/logs"))
    model.script(says("Your **tea** is ready"))
    host.call("demo", "push", text="Tea")
    for tab in (first, second):
        expect(tab.get_by_role("img", name="New messages")).to_be_visible()
    wait_for(lambda: first.evaluate("notified") == [["Neko", "Your tea is ready"]])
    go_to(first, "Chat")
    expect(second.get_by_role("img", name="New messages")).to_be_hidden()
    expect(second.get_by_role("button", name="Notices", exact=True)).to_be_visible()


def test_a_notice_that_came_with_the_page_closed_is_unread_until_it_is_opened(browser, host):
    host.call("demo", "push", text="Session over", visibility=["hud"], ai_behavior="blind")
    tab = open_view(browser, host, "/")
    press(tab, "Notices, 1 new")
    expect(tab.get_by_role("dialog")).to_contain_text("Session over")
    assert_accessible(tab)
    wait_for(lambda: host.http.get("/api/inbox").json()["items"][0].get("seen"))
    tab.reload()
    expect(tab.get_by_role("button", name="Notices", exact=True)).to_be_visible()


def test_a_flood_of_notices_does_not_crowd_out_another_senders(host):
    host.call("demo", "push", text="Keep me", visibility=["chat"], ai_behavior="blind")
    wait_for(lambda: host.http.get("/api/inbox").json()["items"])
    host.call("demo", "push", text="{}", visibility=["hud"], ai_behavior="blind", times=300)
    kept = ["Keep me", *map(str, range(201, 300))]
    wait_for(lambda: [it["text"] for it in host.http.get("/api/inbox").json()["items"]] == kept)


@pytest.mark.parametrize("size", [(1280, 800), (375, 667)], ids=["laptop", "phone"])
def test_a_toast_covers_no_control(browser, host, size):
    tab = open_chat(browser, host)
    tab.set_viewport_size({"width": size[0], "height": size[1]})
    host.call("demo", "push", text="A long notice. " * 9, visibility=["hud"], ai_behavior="blind")
    expect(tab.locator(".neko-toast")).to_be_in_viewport(ratio=1)
    for control in tab.locator("button:visible, textarea, a:visible").all():
        assert control.evaluate(IS_UNCOVERED), control.inner_html()


def test_a_dropped_picture_a_large_photo_and_a_screenshot_reach_the_model(
    browser, host, model, tmp_path
):
    tab = open_chat(browser, host)
    tab.evaluate(
        DROP, [tab.get_by_role("log").element_handle(), base64.b64encode(image()).decode()]
    )
    expect(tab.get_by_role("button", name="Remove dropped.png")).to_be_visible()
    expect(tab.get_by_role("dialog")).to_be_hidden()
    attach(tab, image((6000, 4000), "JPEG"), "photo.jpg", "image/jpeg")
    (tmp_path / "screen.png").write_bytes(image((1170, 2532), noisy=True))
    tab.locator(".chat input[type=file]").set_input_files(tmp_path / "screen.png")
    send(tab, "Look")
    expect(said(tab)).to_have_text(["ok"])
    assert sizes_in(model.last) == [(64, 48), (1549, 1033), (859, 1860)]


def test_a_push_is_shown_as_it_was_written_but_for_its_links(browser, host):
    tab = open_chat(browser, host)
    text = "[The news](https://news.invalid/1) <b>2*3*4</b> https://news.invalid/2。"
    host.call("demo", "push", text=text, visibility=["chat"], ai_behavior="blind")
    link = tab.get_by_role("link", name="The news")
    expect(link).to_have_attribute("href", "https://news.invalid/1")
    expect(tab.get_by_role("log")).to_contain_text("The news <b>2*3*4</b>")
    expect(tab.get_by_role("link", name="https://news.invalid/2", exact=True)).to_be_visible()


def test_a_reply_keeps_its_tildes_and_its_multiplication(browser, host, model):
    model.script(says("喵~是2*3*4喵~ *yes* ~~no~~"))
    host.http.post("/api/chat", json={"text": "How many?"})
    expect(said(open_chat(browser, host))).to_have_text(["喵~是2*3*4喵~ yes no"])


def test_a_double_click_shows_earlier_messages_once(browser, host):
    host.call("demo", "push", text="No. {}", visibility=["chat"], ai_behavior="blind", times=130)
    tab = open_chat(browser, host)
    earlier = tab.get_by_role("button", name="Show earlier")
    earlier.evaluate("(button) => { button.click(); button.click(); }")
    expect(tab.get_by_text("No. 0", exact=True)).to_be_attached()
    send(tab, "hello")
    expect(said(tab)).to_have_text(["ok"])
    expect(tab.locator("[data-kind=push]")).to_have_count(130)


def test_a_double_click_on_send_does_not_stop_the_reply(browser, host, model):
    tab, go_on = open_chat(browser, host), threading.Event()
    model.script(says("Once ", go_on, "upon"))
    tab.get_by_role("textbox").fill("A story")
    press(tab, "Send")
    expect(said(tab)).to_have_text(["Once"])
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    tab.evaluate("fetch('/health')")  # A request to stop would be ahead of this one.
    go_on.set()
    expect(said(tab)).to_have_text(["Once upon"])


def test_a_stopped_plain_function_is_shown_as_finishing_until_it_ends(browser, host, model):
    tab = open_chat(browser, host)
    model.script(calls(("demo__grind", {})))
    send(tab, "Grind")
    wait_for(lambda: host.call("demo", "has_begun")["data"])
    press(tab, "Stop")
    expect(tab.locator(".chat-tool")).to_contain_text("Still finishing")
    tab.reload()
    expect(tab.locator(".chat-tool")).to_contain_text("Still finishing")
    host.call("demo", "release")
    expect(tab.locator(".chat-tool")).to_contain_text("Stopped")


def test_drafts_outlast_another_view_and_another_language(browser, host):
    tab = open_chat(browser, host)
    tab.get_by_role("textbox").fill("Half a thought")
    attach(tab, image())
    go_to(tab, "Settings")
    tab.get_by_label("Model name").fill("unsaved")
    tab.get_by_role("radio", name="日本語").click()
    go_to(tab, "チャット")
    expect(tab.get_by_role("textbox")).to_have_value("Half a thought")
    expect(tab.get_by_role("img", name="sky.png")).to_have_js_property("naturalWidth", 64)
    go_to(tab, "設定")
    expect(tab.get_by_label("モデル名")).to_have_value("unsaved")


def test_a_failure_is_told_in_the_viewers_language(browser, host, model):
    browser.add_init_script("localStorage.setItem('nekohost.locale', 'ja')")
    tab = open_view(browser, host, "/chat")
    model.script(says(""), refuses(401))
    host.http.post("/api/chat", json={"text": "hello"})
    expect(tab.get_by_text("モデルの返信が空でした。")).to_be_visible()
    press(tab, "再試行")
    expect(tab.get_by_text("がキーを拒否しました")).to_be_visible()


def test_a_test_of_one_address_says_nothing_of_another(browser, host, model):
    tab, answer = open_view(browser, host, "/settings"), threading.Event()
    model.script(says(answer, "hello"))
    with tab.expect_response("**/models/*/test") as tested:
        press(tab, "Test connection")
        tab.get_by_label("Address").fill(f"{model.url}/other")
        answer.set()
    tested.value.finished()
    tab.evaluate("fetch('/health')")
    expect(tab.get_by_role("button", name="Test connection")).to_be_enabled()
    assert tab.get_by_text("It works").count() == 0


def test_an_emptied_setting_is_refused_in_plain_words(browser, host):
    tab = open_view(browser, host, "/settings")
    tab.get_by_label("Context (tokens)").fill("")
    press(tab, "Save model")
    expect(tab.get_by_text("Enter a whole number from 2,000 to 2,000,000")).to_be_visible()
    refusal = host.http.patch("/api/chat/settings", json={"context_tokens": None}).json()
    assert refusal["detail"] == "context_tokens must be a whole number from 2,000 to 2,000,000."


def test_settings_that_were_opened_in_an_outage_recover(browser, server):
    tab = open_view(browser, server, "/")
    server.process.terminate()
    server.process.wait()
    go_to(tab, "Settings")
    expect(tab.get_by_role("alert")).to_be_visible()
    with serve(server.data, "--port", str(server.port)):
        expect(tab.get_by_label("Model name")).to_be_visible()


def test_stopping_the_host_during_a_reply_is_orderly(capfd, browser, provider, tmp_path):
    with serve(tmp_path, env=provider.environ) as server:
        tab = open_chat(browser, server)
        provider.script(says("Once ", threading.Event()))
        tab.evaluate("""() => {
            const headers = { Authorization: `Bearer ${localStorage["nekohost.session"]}` };
            const request = { method: "POST", headers, body: '{"text": "A story"}' };
            window.status_ = fetch("/api/chat", request).then(({ status }) => status);
        }""")
        expect(said(tab)).to_have_text(["Once"])
    assert tab.evaluate("status_") == 503
    assert "Traceback" not in capfd.readouterr().err
    with serve(tmp_path, "--port", str(server.port), env=provider.environ):
        expect(tab.get_by_text("The host stopped before the reply ended.")).to_be_visible()
        press(tab, "Try again")
        expect(said(tab)).to_have_text(["Once", "ok"])
