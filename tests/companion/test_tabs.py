"""Any number of tabs share one stream, which outlasts each of them and the host."""

import threading

from playwright.sync_api import expect

from browser import chromium, page, press  # noqa: F401
from companion.pages import open_chat
from companion.provider import says
from support import serve


def expect_heard(server, text, *tabs):
    server.http.post("/api/chat", json={"text": text})
    for tab in tabs:
        expect(tab.get_by_role("log")).to_contain_text(text)


def test_send_and_stop_work_in_more_tabs_than_a_browser_has_connections(page, server, provider):  # noqa: F811
    first, *_, last = [open_chat(page.context, server) for _ in range(8)]
    provider.script(says("Once upon ", "a time", threading.Event()))
    last.get_by_role("textbox").fill("A story")
    press(last, "Send")
    expect(first.locator("[data-kind=assistant] .chat-bubble")).to_have_text("Once upon a time")
    press(first, "Stop")
    expect(last.locator("[data-kind=assistant]")).to_contain_text("Stopped")


def test_tabs_go_on_when_the_first_freezes_or_closes_and_the_host_restarts(page, server, provider):  # noqa: F811
    first, second = (open_chat(page.context, server) for _ in range(2))
    devtools = page.context.new_cdp_session(first)
    devtools.send("Page.setWebLifecycleState", {"state": "frozen"})
    expect_heard(server, "while frozen", second)
    devtools.send("Page.setWebLifecycleState", {"state": "active"})
    expect(first.get_by_role("log")).to_contain_text("while frozen")
    first.close()
    expect_heard(server, "once closed", second)

    server.process.terminate()
    expect(second.get_by_text("Reconnecting")).to_be_visible()
    server.process.wait()
    with serve(server.data, "--port", str(server.port), env=provider.environ) as again:
        expect_heard(again, "after the restart", second)
        expect(second.get_by_text("Reconnecting")).to_be_hidden()


def test_a_browser_without_shared_workers_is_kept_current_too(page, server):  # noqa: F811
    page.context.add_init_script("delete window.SharedWorker")
    expect_heard(server, "on a phone", open_chat(page.context, server))
