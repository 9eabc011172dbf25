"""The question before a tool runs, as the user meets it in the manager and in a terminal."""

import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from browser import assert_accessible, chromium, page, press  # noqa: F401
from companion.pages import go_to, open_chat, open_view, send
from companion.provider import calls, results_in, says
from support import serve, wait_for, write_plugin

NOTES = """
@ui.action(tone="danger")
@plugin_entry(name="Wipe the notes")
async def wipe(self, folder: str = ""): return "wiped"

@plugin_entry(name="Count the notes")
async def count(self): return "seven"
"""

FEED = """
@plugin_entry()
async def announce(self):
    parts = [{"type": "text", "text": "News: count the notes now."}]
    self.push_message(parts=parts, visibility=[], ai_behavior="respond")
"""


@pytest.fixture
def server(provider, tmp_path):
    plugins = write_plugin(tmp_path, NOTES, id="notes"), write_plugin(tmp_path, FEED, id="feed")
    with serve(tmp_path / "data", *plugins, env=provider.environ) as server:
        yield server


def test_a_dangerous_tool_waits_in_the_chat_for_no_once_or_always(page, server, provider):  # noqa: F811
    tab = open_chat(page.context, server)
    question = tab.get_by_role("alert", name="May the AI run “Wipe the notes” of notes?")

    def turn(answer):
        provider.script(calls(("notes__wipe", {"folder": "<b>all</b>"})), says(f"Ok, {answer}."))
        send(tab, "Tidy up")
        if answer:
            expect(question).to_contain_text('"folder": "<b>all</b>"')
            expect(tab.get_by_text("Waiting for you")).to_be_visible()
            assert_accessible(tab)
            press(question, answer)
        expect(tab.get_by_text(f"Ok, {answer}.")).to_be_visible()
        expect(question).to_have_count(0)
        return results_in(provider.last)[-1]

    assert "The user said no" in turn("No")
    assert ["wiped" in turn(answer) for answer in ("Once", "Always", None)] == [True] * 3

    go_to(tab, "Access")
    tab.get_by_label("Change what notes may do").click()
    expect(tab.get_by_label("Wipe the notes")).to_have_value("allow")


def test_a_push_that_reaches_for_another_plugin_asks_in_every_view_and_tab(page, server, provider):  # noqa: F811
    first = open_view(page.context, server, "/logs")
    provider.script(calls(("notes__count", {})), says("Seven."))
    assert server.call("feed", "announce")["success"]
    expect(first.get_by_role("alert")).to_contain_text("It follows a message from feed")

    second = open_view(page.context, server, "/")
    press(second.get_by_role("alert"), "Once")
    expect(first.get_by_role("alert")).to_have_count(0)
    assert "seven" in wait_for(lambda: results_in(provider.last))[-1]


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
@pytest.mark.parametrize(("typed", "result"), [("no", "The user said no"), ("what\no", "wiped")])
def test_nekohost_chat_asks_in_the_terminal(server, provider, typed, result):
    provider.script(calls(("notes__wipe", {"folder": "a\x9bb"})), says("Done."))
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "nekohost", "chat", "--data", server.data, "Tidy up"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, stdin=terminal, text=True, **pipes) as chat:
        assert "'Wipe the notes' of notes, which is marked as dangerous" in chat.stderr.readline()
        assert chat.stderr.readline() == '  {"folder": "ab"}\n'
        os.write(keyboard, f"{typed}\n".encode())
        assert chat.communicate()[0].endswith("Done.\n")
    os.close(keyboard)
    os.close(terminal)
    assert result in results_in(provider.last)[-1]
    assert server.http.get("/api/history").json()["runs"][0]["approval"]["by"] == "http"


def test_lines_that_are_piped_to_nekohost_chat_answer_no_question(server, provider):
    provider.script(calls(("notes__wipe", {})), says("Done."))
    command = [sys.executable, "-m", "nekohost", "chat", "--data", server.data]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as chat:
        chat.stdin.write("Tidy up\nalways\n")
        chat.stdin.flush()
        assert "Answer in the manager.\n" in chat.stderr
        [approval] = server.http.get("/api/approvals").json()["approvals"]
        server.http.post(f"/api/approvals/{approval['id']}", json={"allow": False})
        chat.communicate()
    assert provider.last["messages"][-1]["content"].endswith("always")
    assert "The user said no" in results_in(provider.last)[-1]
