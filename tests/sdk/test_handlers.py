from nekohost.host import Run


def test_tasks_made_in_startup_last_and_shutdown_follows_the_cancelled_calls(load, neko):
    plugin = load("""
        @lifecycle(id="startup")
        async def startup(self):
            self.queue = asyncio.Queue()
            self.task = asyncio.create_task(self.queue.get())
            return Err("which is no failure")

        @plugin_entry()
        async def through_the_task(self):
            self.queue.put_nowait("alive")
            return await self.task

        @plugin_entry()
        async def wait(self):
            try:
                self.logger.info("waiting")
                await asyncio.sleep(60)
            finally:
                self.logger.info("cancelled")

        @lifecycle(id="shutdown")
        def shutdown(self):
            self.logger.info("shut down")
    """)
    assert not plugin.info["degraded"]
    assert plugin.call("through_the_task") == "alive"
    run = neko.do(neko.host.calls.submit, Run("demo", "wait"))
    neko.wait_for(lambda: "waiting" in plugin.logs)
    plugin.stop()
    assert plugin.logs[-2:] == ["cancelled", "shut down"]
    assert run.status == "canceled"


def test_timers_tick_at_once_never_overlap_and_outlive_their_errors(load, neko):
    plugin = load("""
        ticks = running = 0

        @timer_interval(id="tick", seconds=0.01)
        async def tick(self):
            self.running += 1
            await asyncio.sleep(0.03)
            self.ticks += 1
            self.logger.info("tick {} of {}", self.ticks, self.running)
            self.running -= 1
            raise ValueError("every time")

        @on_event(event_type="timer", id="daily", mode="interval", seconds=86400, auto_start=True)
        def daily(self):
            self.logger.info("daily")

        @timer_interval(id="same", seconds=0.01, auto_start=False)
        async def manual(self):
            self.logger.info("manual")
            return "timer"

        @plugin_entry(id="same")
        async def entry(self):
            return "entry"
    """)
    neko.wait_for(lambda: {"tick 3 of 1", "daily"} <= set(plugin.logs))
    assert "manual" not in plugin.logs
    assert (plugin.fire_timer("same"), plugin.call("same")) == ("timer", "entry")


def test_message_handlers_get_the_users_chat(load, neko):
    plugin = load("""
        @message(id="listen", source="chat")
        async def listen(self, text, sender, role):
            self.logger.info("{} ({}): {}", sender, role, text)

        @message(id="elsewhere", source="discord")
        async def elsewhere(self, text):
            self.logger.info("not chat")
    """)
    neko.set_names(user="Ada", character="Mika")
    neko.say("hello")
    assert plugin.logs == ["Ada (user): hello"]


def test_custom_events_are_called_by_type_or_run_once_after_startup(scripted, neko):
    sdk = scripted("""
        @custom_event(event_type="voice", id="heard", auto_start=True)
        async def heard(self, text):
            return {"heard": text}

        @on_event(event_type="boot", auto_start=True)
        async def once(self):
            self.logger.info("ran once")

        @lifecycle(id="shutdown")
        async def shutdown(self): ...
    """)
    assert sdk("unwrap(await self.plugins.call_event_json('demo:voice:heard', {'text': 'a'}))") == {
        "heard": "a"
    }
    neko.wait_for(lambda: sdk.plugin.logs == ["ran once"])
    assert "Only the host" in sdk.raises(
        "unwrap(await self.plugins.call_event('demo:lifecycle:shutdown'))"
    )


def test_hooks_run_in_order_around_their_entry(load):
    plugin = load("""
        @plugin_entry()
        async def greet(self, name, trail):
            return [*trail, f"hello {name}"]

        @before_entry(priority=2)
        def second(self, args):
            args["trail"].append("second")

        @hook(target="greet", timing="before", priority=1)
        async def first(self, entry_id, params):
            params["trail"].append(f"first {entry_id}")

        @around_entry()
        async def outer(self, proceed, args):
            return ["outer", *await proceed(**{**args, "name": args["name"].upper()})]

        @around_entry()
        async def inner(self, proceed):
            return ["inner", *await proceed()]

        @after_entry(target="greet")
        def append(self, result):
            return [*result, "after"]

        @after_entry()
        def keep(self, result): ...

        @after_entry(target="another")
        def unrelated(self):
            return "never"
    """)
    expected = ["outer", "inner", "first greet", "second", "hello ADA", "after"]
    assert plugin.call("greet", name="ada", trail=[]) == expected


def test_hooks_can_answer_replace_or_fail_a_call_under_conditions(load):
    plugin = load("""
        @plugin_entry()
        async def work(self, mode):
            return "entry"

        def is_blocked(self, entry_id, args):
            return args["mode"] == "block"

        async def is_replaced(self, entry_id, args):
            return args["mode"] == "replace"

        def broken(self, entry_id, args):
            raise KeyError

        @before_entry(condition="is_blocked")
        def block(self):
            return Err(SdkError("blocked"))

        @before_entry(condition="broken")
        def skipped(self):
            return "never"

        @before_entry(condition="1 / 0")
        def explode(self, args):
            assert args["mode"] != "explode", "from the hook"

        @replace_entry(target="work", condition="is_replaced")
        async def instead(self, mode):
            return f"instead of {mode}"
    """)
    assert plugin.call("work", mode="plain") == "entry"
    assert plugin.call("work", mode="replace") == "instead of replace"
    assert plugin.run("work", mode="block").error.message == "blocked"
    assert "from the hook" in plugin.run("work", mode="explode").error.message


ROUTER = """
class Tools(PluginRouter):
    mounted = False

    async def on_mount(self):
        self.mounted = True

    @plugin_entry()
    async def who(self):
        return [self.name(), self.plugin_id, self.logger is self.main_plugin.logger]

    @after_entry(target="own")
    def mark(self, result):
        return result + "!"
"""


def test_a_router_adds_prefixed_entries_and_hooks_until_it_is_excluded(scripted):
    sdk = scripted("@plugin_entry()\ndef own(self): return 'own'", module=ROUTER)
    assert sdk("tools = Tools(prefix='a_'); tools.is_bound, tools.config") == [False, None]
    sdk("self.include_router(tools, prefix='t_')")
    assert sdk.plugin.call("t_who") == ["Tools", "demo", True]
    assert sdk.plugin.call("own") == "own!"
    assert sdk("self.list_routers(), self.get_router('Tools') is tools, tools.mounted") == [
        ["Tools"],
        True,
        False,
    ]

    assert sdk("unwrap(await tools.add_entry('extra', lambda: 7)), tools.entry_ids") == [
        True,
        ["t_who", "t_extra"],
    ]
    assert sdk.plugin.call("t_extra") == 7
    assert sdk("(await tools.add_entry('t_extra', print)).is_err()")
    assert sdk("unwrap(await tools.remove_entry('extra'))")
    assert "t_extra" not in sdk.plugin.entries

    assert sdk("[self.exclude_router('Tools') for _ in 'ab']") == [True, False]
    assert "t_who" not in sdk.plugin.entries
    assert sdk.plugin.call("own") == "own"


def test_on_a_clash_the_plugin_wins_and_then_the_later_router(scripted):
    sdk = scripted("@plugin_entry(id='p_who')\ndef own(self): return 'plugin'", module=ROUTER)
    sdk("""
        for name, prefix in [("early", ""), ("late", ""), ("shadowed", "p_")]:
            self.include_router(Tools(name=name, prefix=prefix))
    """)
    assert (sdk.plugin.call("who")[0], sdk.plugin.call("p_who")) == ("late", "plugin")
    sdk("self.exclude_router('late')")
    assert sdk.plugin.call("who")[0] == "early"


def test_sdk_calls_complete_from_any_thread_and_loop_even_while_the_lasting_one_is_blocked(
    scripted,
):
    sdk = scripted(manifest="[plugin.store]\nenabled = true")
    outcome = sdk("""
        from concurrent.futures import ThreadPoolExecutor

        async def on_another_loop():
            await self.config.update({"a": 1})
            unwrap(await self.store.set("k", "v"))
            return unwrap(await self.plugins.list_ids())

        with ThreadPoolExecutor() as pool:
            ids = pool.submit(asyncio.run, on_another_loop()).result()
            events = pool.submit(lambda: self.bus.events.get()).result()
        ids, len(events), len(self.bus.memory.get_sync("default")), await self.config.get("a")
    """)
    assert outcome == [["demo"], 1, 0, 1]
