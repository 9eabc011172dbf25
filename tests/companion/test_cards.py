"""Cards and views: in the fixture, in the history, over HTTP and in a terminal."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from companion.card_plugin import ACTIONS, PLUGIN
from companion.provider import says
from nekohost import HostError
from nekohost.companion.events import CardEvent
from nekohost.host.services import cards as limits
from support import cli_command, serve, wait_for, write_plugin


@pytest.fixture
def plugin(load):
    return load(PLUGIN)


def refusal(function, *args, **options):
    with pytest.raises(HostError) as raised:
        function(*args, **options)
    return raised.value


def test_an_update_changes_only_the_fields_that_it_gives(plugin):
    id = plugin.call("card", css="p {}", actions=ACTIONS)
    plugin.call("update", id=id, fields={"html": "<p>Done</p>"})
    [card] = plugin.cards
    assert (card.html, card.css, card.summary) == ("<p>Done</p>", "p {}", "Hello")
    assert card.actions.keys() == ACTIONS.keys()
    plugin.call("update", id=id, fields={"actions": {}, "css": ""})
    assert (plugin.cards[0].actions, plugin.cards[0].css) == ({}, "")


def test_a_button_runs_its_action_and_names_its_card_or_view(plugin, neko):
    card, view = (
        plugin.call("card", actions=ACTIONS),
        plugin.call("view", title="A", actions=ACTIONS),
    )
    context = plugin.press(plugin.cards[0], "play")["ctx"]
    assert (context["card_id"], "view_id" in context, "run_id" in context) == (card, False, True)
    assert context["lanlan_name"] == neko.host.conversation.names.character
    assert plugin.cards[0].summary == "Playing Nya"
    assert plugin.press(plugin.view, "play")["ctx"]["view_id"] == view
    assert refusal(plugin.press, plugin.view, "refuse").message == "No <b>disc</b>"


def test_a_button_reaches_only_the_actions_of_its_own_plugin(plugin, load):
    other = load(PLUGIN, id="other")
    entries = ["release", "other:play", "other.play"]
    plugin.call("card", actions={name: {"entry": name, "plugin_id": "other"} for name in entries})
    [card] = plugin.cards
    codes = {refusal(plugin.press, card, name).code for name in entries}
    assert codes == {"PLUGIN_UI_ACTION_FORBIDDEN"}
    assert refusal(plugin.press, card, "play").code == "PLUGIN_UI_ACTION_NOT_FOUND"
    other.call("update", id=card.id, fields={"html": "Mine"})
    other.call("close", id=card.id)
    assert (plugin.cards, other.cards) == ([card], [])


def test_a_button_is_refused_while_its_action_runs_and_others_still_work(plugin):
    plugin.call("card", actions=ACTIONS)
    [card] = plugin.cards
    with ThreadPoolExecutor() as pool:
        first = pool.submit(plugin.press, card, "wait")
        wait_for(lambda: "Waiting" in plugin.logs)
        assert refusal(plugin.press, card, "wait").code == "CONFLICT"
        plugin.press(card, "play")
        plugin.call("release")
        first.result()
    plugin.stop()
    assert refusal(plugin.press, card, "wait").code == "PLUGIN_NOT_RUNNING"


def test_a_new_view_replaces_the_last_and_old_handles_do_nothing(plugin):
    old, new = plugin.call("view", title="Old"), plugin.call("view", title="New")
    plugin.call("update", id=old, fields={"title": "Back"})
    plugin.call("close", id=old)
    assert (plugin.view.title, plugin.view.summary, plugin.cards) == ("New", "New", [])
    plugin.call("close", id=new)
    plugin.call("update", id=new, fields={"title": "Back"})
    assert plugin.view is None


def test_a_wrong_or_large_card_is_refused_with_the_reason(plugin):
    id = plugin.call("card")
    large = "x" * limits.MAX_CARD_BYTES
    error = plugin.run("update", id=id, fields={"css": large}).error
    assert "CardSubmissionError" in error.traceback
    assert "262,144 bytes" in error.message
    assert "summary may have 2,000" in plugin.run("card", summary=large).error.message
    assert "`entry`" in plugin.run("card", actions={"a": {"args": {}}}).error.message
    assert [card.css for card in plugin.cards] == [""]


def test_past_its_room_the_oldest_cards_of_a_plugin_leave_their_summaries(chat, plugin):
    plugin.call("view", title="Stays")
    for n in range(20):
        plugin.call("card", html="x" * 250_000, summary=str(n))
    assert [card.summary for card in plugin.cards] == [str(n) for n in range(4, 20)]
    assert plugin.view
    assert chat.texts("push") == [str(n) for n in range(20)]


def test_a_flood_of_updates_is_one_item_and_ends_on_the_last(chat, plugin, monkeypatch, neko):
    monkeypatch.setattr("nekohost.companion.shown_cards.UPDATE_DELAY_SECONDS", 600)
    id, events = plugin.call("card"), []
    with chat.companion.feed.events.connected(events.append):
        plugin.call("count_to", id=id, last=500)
        neko.do(chat.companion.cards.save)
    assert [event.summary for event in events if isinstance(event, CardEvent)] == ["500"]
    assert chat.texts("push") == ["500"]
    assert len(chat.companion.inbox.items) == 1


def test_the_model_gets_nothing_of_a_card_and_clearing_erases_it(chat, plugin, provider, neko):
    plugin.call("card", html="<p>my secret</p>", summary="my secret")
    plugin.call("view", title="my secret")
    provider.script(says("Hi"))
    chat.say("Hello")
    assert "my secret" not in str(provider.requests)
    neko.do(chat.companion.cards.save)
    neko.do(chat.companion.clear)
    assert (plugin.cards, plugin.view, chat.items()) == ([], None, [])
    assert not any(b"my secret" in f.read_bytes() for f in neko.host.layout.own.glob("chat.db*"))


def test_a_removed_plugin_leaves_no_buttons_to_the_next_of_its_name(plugin, neko):
    plugin.call("card", actions=ACTIONS)
    neko.do(neko.host.remove, plugin.id)
    assert plugin.cards == []


def test_cards_and_views_work_after_a_restart_with_their_images(tmp_path):
    folder = write_plugin(tmp_path, PLUGIN)
    with serve(tmp_path / "data", folder) as server:
        html = f'<img src="{server.call("demo", "upload")["data"]}">'
        id = server.call("demo", "card", html=html)["data"]
        server.call("demo", "view", title="Player")
        server.call("demo", "update", id=id, fields={"actions": ACTIONS})
        if sys.platform == "win32":  # There `serve` ends with a kill, and saving takes a moment.
            own = server.data / "nekohost"
            wait_for(lambda: any(b'"play"' in each.read_bytes() for each in own.glob("chat.db*")))
    with serve(tmp_path / "data", folder) as server:
        address = f"/api/chat/cards/demo/{id}"
        markup = server.http.get(address).json()
        [image] = markup["images"].values()
        assert (markup["html"], server.http.get(image).content[:2]) == (html, b"\xff\xd8")
        stale = server.http.post(f"{address}/press", json={"key": "play", "revision": 1})
        assert stale.status_code == 409

        command = cli_command("chat", "--data", server.data)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, **pipes) as terminal:
            assert terminal.stdout.readline() == "[demo] Player\n"
            press = {"key": "play", "revision": markup["revision"]}
            reply = server.http.post(f"{address}/press", json=press)
            assert reply.json() == {"message": "Started Nya"}
            assert terminal.stdout.readline() == "[demo] Playing Nya\n"
            server.call("demo", "card", summary="Next")
            assert terminal.stdout.readline() == "[demo] Next\n"
            assert terminal.communicate()[0] == ""
