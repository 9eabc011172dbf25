import os

import pytest

from nekohost import HostError


def test_ok_carries_any_data_and_err_carries_its_message_code_and_details(load):
    plugin = load("""
        @plugin_entry()
        async def echo(self, value):
            return Ok(value)

        @plugin_entry()
        async def divide(self, a: float, b: float):
            if b == 0:
                return Err(SdkError("Cannot divide by zero", code="ZERO", details={"a": a}))
            return Ok({"result": a / b})

        @plugin_entry()
        async def fail_with(self, error):
            return Err(error)
    """)
    for value in ({"a": [1]}, [1, 2], "猫", 1.5, None):
        assert plugin.call("echo", value=value) == value
    assert plugin.call("divide", a=1, b=4) == {"result": 0.25}
    error = plugin.run("divide", a=1, b=0).error
    assert (error.message, error.code, error.details) == ("Cannot divide by zero", "ZERO", {"a": 1})
    assert plugin.run("fail_with", error="plain text").error.message == "plain text"
    error = plugin.run("fail_with", error={"code": "QUOTA", "message": "Used up"}).error
    assert (error.code, error.message) == ("QUOTA", "Used up")


def test_whatever_an_entry_raises_becomes_an_error_and_its_process_lives_on(load):
    plugin = load("""
        @plugin_entry()
        async def pid(self):
            return os.getpid()

        @plugin_entry()
        async def boom(self):
            raise ValueError("it broke")

        @plugin_entry()
        async def leave(self):
            sys.exit(3)

        @plugin_entry()
        def exhausted(self):
            return next(iter([]))

        @plugin_entry()
        async def unsendable(self):
            return Ok(threading.Lock())
    """)
    pid = plugin.call("pid")
    assert pid != os.getpid()
    error = plugin.run("boom").error
    assert error.message == "Unexpected error: it broke"
    assert 'raise ValueError("it broke")' in error.traceback
    assert "binding.py" not in error.traceback
    assert any("it broke" in line for line in plugin.logs)
    assert plugin.run("leave").status == plugin.run("exhausted").status == "failed"
    assert "lock is not data" in plugin.run("unsendable").error.message
    assert plugin.call("pid") == pid


def test_the_model_sees_only_the_declared_fields_and_the_rest_is_kept(load):
    plugin = load(
        """
        @plugin_entry(llm_result_fields=["summary", "count"])
        async def search(self):
            return Ok({"summary": "s", "count": 1, "raw_results": [1]})

        @plugin_entry()
        async def everything(self):
            return Ok({"a": 1, "b": 2})

        @plugin_entry()
        async def typed(self) -> Report:
            return Report(summary="s")
        """,
        module="""
        class Report(BaseModel):
            summary: str
            raw: list = []
        """,
    )
    assert plugin.model_view("search") == {"summary": "s", "count": 1}
    assert plugin.call("search")["raw_results"] == [1]
    assert plugin.model_view("everything") == {"a": 1, "b": 2}
    assert plugin.model_view("typed") == {"summary": "s"}


def test_a_timeout_cancels_the_handler_and_a_late_reply_is_dropped(load, neko):
    plugin = load("""
        @plugin_entry(timeout=0.2)
        async def slow(self):
            try:
                await asyncio.sleep(30)
            finally:
                self.logger.info("cleaned up")

        @plugin_entry(timeout=0.2)
        async def stubborn(self):
            try:
                await asyncio.sleep(30)
            except asyncio.CancelledError:
                self.logger.info("replying late")
                return "late"

        @plugin_entry(timeout=0.2)
        def blocking(self):
            time.sleep(30)

        @plugin_entry()
        def quick(self):
            return "quick"
    """)
    runs = [plugin.run(entry) for entry in ("slow", "stubborn", "blocking")]
    neko.wait_for(lambda: {"cleaned up", "replying late"} <= set(plugin.logs))
    assert plugin.call("quick") == "quick"
    for run in runs:
        assert (run.error.code, run.error.message) == ("TIMEOUT", "Execution timed out after 0.2s")
        assert (run.status, run.returned) == ("failed", None)


def test_only_registered_entries_can_be_called_and_none_runs_by_itself(load):
    plugin = load("""
        calls = 0

        @plugin_entry(auto_start=True)
        async def _count(self):
            self.calls += 1
            return self.calls

        @lifecycle(id="startup")
        async def startup(self): ...

        async def helper(self): ...
    """)
    assert plugin.call("_count") == 1
    for name in ("helper", "startup", "data_path", "__init__"):
        with pytest.raises(HostError, match=f"has no entry '{name}'"):
            plugin.call(name)
