from nekohost.host.calls import run_views
from nekohost.wire.values import plain


def test_progress_and_exports_belong_to_the_current_run(scripted):
    sdk = scripted()
    run = sdk.run("""
        await self.run_update(progress=0.25, stage="fetch", metrics={"a": 1})
        update = await self.ctx.run_update(step=1, step_total=4, metrics={"b": 2})
        await self.export_push(export_type="text", text="half", label="note", reply=True)
        await self.export_push(export_type="binary", binary_data=b"\\x00\\xff", mime="x/y")
        update
    """)
    assert run.data()["value"]["applied"]
    assert (run.progress.progress, run.progress.stage, run.progress.step) == (0.25, "fetch", 1)
    assert run.progress.metrics == {"a": 1, "b": 2}
    text, binary, envelope = plain(run_views.exports(run))
    assert (text["text"], text["label"], text["category"]) == ("half", "note", "user")
    assert text["metadata"]["agent"] == {"delivery": "proactive", "reply": True, "include": True}
    assert (binary["binary"], envelope["label"]) == ("AP8=", "trigger_response")
    assert not sdk(f"await self.run_update(run_id={run.id!r}, progress=1)")["applied"]


def test_invalid_updates_and_foreign_runs_are_refused(scripted):
    sdk, other = scripted(), scripted(id="other")
    foreign = other.run("1").id
    for update in ("progress=50", "stage='x' * 129", "step=5, step_total=4", f"run_id={foreign!r}"):
        assert sdk(
            f"isinstance((await asyncio.gather(self.run_update({update}), return_exceptions=True))[0], RuntimeError)"
        ), update
    assert sdk.raises("await self.export_push(export_type='movie')").startswith("ValueError")
    assert "needs its content" in sdk.raises("await self.export_push(export_type='url')")
    assert sdk.raises(
        "await self.export_push(export_type='binary', binary_data=bytes(300_000))"
    ).startswith("ValueError")
    outside = "import contextvars; await asyncio.create_task(self.run_update(progress=0), context=contextvars.Context())"
    assert "No run is in progress" in sdk.raises(outside)


def test_finish_says_whether_the_character_speaks_and_checks_the_declared_fields(load):
    plugin = load("""
        @plugin_entry(llm_result_fields=["summary"])
        async def done(self, data, **options):
            del options["_ctx"]
            return await self.finish(data=data, **options)

        @plugin_entry()
        async def own_failure(self):
            return {"success": False, "error": {"code": "MINE", "message": "by hand"}, "time": "now"}
    """)

    def agent(**options):
        return run_views.envelope(plugin.run("done", data={"summary": "s"}, **options))["meta"][
            "agent"
        ]

    assert agent() == agent(reply=True) == {"delivery": "proactive", "reply": True}
    assert agent(reply=False) == {"delivery": "silent", "reply": False}
    assert agent(reply=False, delivery="passive") == {"delivery": "passive", "reply": True}
    assert plugin.call("done", data={"summary": "s", "raw": 1}) == {"summary": "s", "raw": 1}
    assert plugin.model_view("done", data={"summary": "s", "raw": 1}) == {"summary": "s"}
    assert "lacks summary" in plugin.run("done", data={"raw": 1}).error.message
    assert plugin.call("done", data={"raw": 1}, reply=False) == {"raw": 1}
    failed = plugin.run("own_failure")
    assert (failed.status, failed.error.code, failed.error.message) == ("failed", "MINE", "by hand")
