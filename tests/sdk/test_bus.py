import base64
import time

import pytest

PUSH = """
def push(self, text, priority=0, source=""):
    self.push_message(parts=[{"type": "text", "text": text}], priority=priority, source=source)
"""


@pytest.fixture
def sdk(scripted):
    return scripted(PUSH)


def test_reads_give_the_newest_records_of_all_plugins(sdk, scripted):
    scripted(PUSH, id="other")("self.push('a', 1)")
    sdk("self.push('b', 9, 's'); self.push('c', 5)")

    def contents(arguments):
        return sdk(f"[record.content for record in await self.bus.messages.get({arguments})]")

    assert contents("") == contents("plugin_id='*'") == ["a", "b", "c"]
    assert contents("max_count=2") == ["b", "c"]
    assert contents("plugin_id='demo'") == contents("priority_min=5") == ["c", "b"]
    assert contents("source='s'") == contents("filter={'source': 's', 'kind': 'message'}") == ["b"]
    assert contents("since_ts=time.time() + 60") == []
    assert sdk("[name for name in ('publish', 'emit') if hasattr(self.bus, name)]") == []


def test_lists_filter_sort_and_limit_locally(sdk):
    sdk("""
        for text, priority in [("10", 2), ("9", 8), ("apple", 5)]:
            self.push(text, priority)
        found = await self.bus.messages.get()
    """)

    def contents(chain):
        return sdk(f"[record.content for record in found.{chain}]")

    assert contents("filter(priority_min=3).sort(by='timestamp', reverse=True).limit(1)") == [
        "apple"
    ]
    assert (
        contents("filter(content_re='^\\\\d', priority_max=5)")
        == contents("filter(content='10')")
        == ["10"]
    )
    assert (
        contents("where(lambda r: r.priority > 5)")
        == contents("filter(lambda r: r.priority > 5)")
        == ["9"]
    )
    assert contents("sort(by='content', cast='int')") == ["9", "10", "apple"]
    assert contents("sort(key=lambda r: -r.priority).limit(2)") == ["9", "apple"]
    assert contents("limit(0)") == []
    assert len(contents("filter(priority_min='x', strict=False)")) == 3
    assert sdk("len(found), found.count(), found[0].key() == found.dump()[0]['message_id']") == [
        3,
        3,
        True,
    ]
    for misuse in ("filter(priority_min='x')", "filter(content_re='(')", "sort(by='a', key=len)"):
        assert sdk.raises(f"found.{misuse}").startswith("ValueError"), misuse


def test_events_record_each_run_and_lifecycle_records_each_start(sdk):
    source = "(await self.bus.events.get(plugin_id=self.plugin_id, max_count=50))[0].dump()"
    event = sdk(source)
    assert (event["type"], event["entry_id"], event["args"]) == (
        "plugin_triggered",
        "run_snippet",
        {"source": source},
    )
    sdk.plugin.restart()
    types = sdk("[r.type for r in (await self.bus.lifecycle.get()).filter(plugin_id='demo')]")
    assert types[-4:] == [
        "plugin_reload_requested",
        "plugin_stopped",
        "plugin_started",
        "plugin_reloaded",
    ]


def test_a_conversation_feeds_conversations_and_an_hour_of_memory(sdk, neko):
    neko.set_names(user="Ada", character="Mika")
    neko.do(
        neko.host.conversation.user_said, "long ago", conversation_id="old", at=time.time() - 3601
    )
    neko.say("just now")
    neko.do(neko.host.conversation.add_turn, "proactive_reply", "hello")
    turns = sdk(
        "[(t.turn_type, t.content, t.message_count) for t in await self.bus.conversations.get_by_id('default')]"
    )
    assert turns == [["proactive_reply", "hello", 2], ["user_message", "just now", 1]]
    assert sdk("len(await self.bus.conversations.get())") == 3
    for bucket in ("default", "Mika"):
        (said,) = sdk(f"[r.raw for r in await self.bus.memory.get(bucket_id={bucket!r}, limit=20)]")
        assert (said["type"], said["content"], said["lanlan"]) == (
            "user_message",
            "just now",
            "Mika",
        )


def test_only_the_last_four_frames_are_kept_byte_for_byte(sdk, neko):
    ids = [
        neko.show_frame(bytes([n]) * 3, "image/png", source="plugin", metadata={"tool_name": "t"})
        for n in range(6)
    ]
    frames = sdk("(await self.bus.frames.get(max_count=8)).dump()")
    assert [frame["frame_id"] for frame in frames] == ids[2:]
    latest = sdk(
        "(await self.bus.frames.get(max_count=4)).sort(by='timestamp', reverse=True).limit(1)[0].dump()"
    )
    assert base64.b64decode(latest["image_base64"]) == b"\5\5\5"
    assert (latest["mime"], latest["source"], latest["metadata"]) == (
        "image/png",
        "plugin",
        {"tool_name": "t"},
    )
    assert (latest["captured_at"], latest["generation"]) == (
        latest["timestamp"],
        frames[0]["generation"],
    )


def test_the_user_can_deny_a_plugin_the_private_stores(scripted, neko):
    sdk = scripted("""
        @message(id="m")
        def listen(self, text): self.logger.info(text)

        @plugin_entry()
        def context(self, _ctx): return list(_ctx)
    """)
    assert sdk("await self.bus.frames.get()") == []
    assert list(sdk.plugin.info["stores_read"]) == ["frames"]
    neko.do(neko.host.set_preference, "demo", denied_stores=["frames", "conversations", "memory"])
    for read in ("frames.get()", "conversations.get()", "memory.get('default')"):
        assert "nekohost allow demo conversation" in sdk.raises(f"await self.bus.{read}"), read
    neko.say("private")
    assert "private" not in sdk.plugin.logs
    assert sdk.plugin.call("context", _ctx={"latest_user_request": "private"}) == ["run_id"]


def test_a_watcher_hears_every_record_that_enters_or_slides_out(sdk, neko):
    sdk("""
        self.push("before", 9)
        chain = (await self.bus.messages.get(max_count=3)).filter(priority_min=6)
        added, removed = [], []
        watcher = chain.watch(self.ctx)
        watcher.subscribe(on="add")(lambda delta: 1 / 0)
        watcher.subscribe(on="add")(lambda delta: added.extend(r.content for r in delta.added))

        @watcher.subscribe(on=["del"])
        async def gone(delta):
            removed.extend(delta.removed)

        assert watcher.start() is watcher.start()
        for n in range(200):
            self.push(str(n), 9 if n % 2 else 0)
    """)
    neko.wait_for(lambda: sdk("len(added) == 100"))
    assert sdk("added") == [str(n) for n in range(1, 200, 2)]
    assert sdk("len(removed), removed[0] == chain[0].key()") == [99, True]
    sdk("watcher.stop(); watcher.stop(); self.push('after', 9); await self.bus.messages.get()")
    assert sdk("len(added)") == 100


def test_a_watcher_started_in_startup_lasts_and_debounce_merges_a_burst(scripted, neko):
    sdk = scripted(
        PUSH
        + """
@lifecycle(id="startup")
async def startup(self):
    watcher = (await self.bus.messages.get()).watch(debounce_ms=500)
    watcher.subscribe(on="change")(lambda delta: self.logger.info("{} new", len(delta.added)))
    watcher.start()
"""
    )
    sdk("for n in range(5): self.push('x')")
    assert neko.wait_for(lambda: sdk.plugin.logs) == ["5 new"]


def test_snapshots_and_chains_with_callables_cannot_be_watched(sdk):
    for chain in (
        "(await self.bus.frames.get())",
        "(await self.bus.conversations.get())",
        "(await self.bus.memory.get('default'))",
        "(await self.bus.events.get()).where(bool)",
        "(await self.bus.events.get()).sort(key=id)",
    ):
        assert sdk.raises(f"{chain}.watch()").startswith("TypeError"), chain
    assert sdk.raises("(await self.bus.events.get()).watch().subscribe(on='edit')").startswith(
        "ValueError"
    )
