"""Small plugins that combine the habits of published ones, each doing its main job.

None is given a right beyond those that installing it would grant.
"""

import pytest

ASK_THE_MAIN_SERVER = """
import inspect, json, urllib.request

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))

def fetch(path):
    try:
        with OPENER.open(f"http://127.0.0.1:{os.environ['NEKO_MAIN_SERVER_PORT']}{path}") as reply:
            return json.loads(reply.read(2**20))
    except OSError:
        return None
"""


@pytest.fixture(autouse=True)
def names(neko):
    neko.set_names(user="Ada", character="澪")


def last_prompt(neko):
    return [(each["role"], each["content"]) for each in neko.model.requests[-1]["messages"]]


def test_a_scorer_has_its_declared_model_rate_each_exchange(neko, load):
    plugin = load(
        """
        since = 0.0

        @timer_interval(id="rate", seconds=3600, auto_start=False)
        async def rate(self):
            character = (await asyncio.to_thread(fetch, "/api/characters"))["当前猫娘"]
            turns = await self.ctx.bus.conversations.get(max_count=50, since_ts=self.since)
            said = {it.turn_type: it.content for it in turns if it.lanlan_name == character}
            client = self.ctx.models.get_client()
            client = await client if inspect.isawaitable(client) else client
            exchange = f"{said['user_message']} / {said['assistant_message']}"
            rating = await client.chat.completions.create(
                model="rater",
                messages=[{"role": "user", "content": exchange}],
                max_completion_tokens=160,
                temperature=0.2,
            )
            await self.store.set(character, int(rating.choices[0].message.content))
        """,
        module=ASK_THE_MAIN_SERVER,
        manifest="""
        [plugin.store]
        enabled = true
        [plugin.models.rater]
        capabilities = ["text"]
        """,
    )
    neko.say("I brought you fish")
    neko.do(neko.host.conversation.add_turn, "assistant_message", "Thank you")
    neko.model.say("7")
    plugin.fire_timer("rate")
    assert last_prompt(neko) == [("user", "I brought you fish / Thank you")]
    assert plugin.store == {"澪": 7}


def test_a_mood_keeper_reads_the_user_asks_the_model_the_older_way_and_tells_the_character(
    neko, load
):
    plugin = load(
        """
        @llm_tool(name="sulk")
        async def sulk(self):
            proactive = await asyncio.to_thread(fetch, "/api/proactive/settings")
            listed = (await asyncio.to_thread(fetch, "/api/tools"))["tools_by_role"]["澪"]
            return [proactive, list(self._llm_tools.keys() - {tool["name"] for tool in listed})]

        @timer_interval(id="sense", seconds=3600, auto_start=False)
        async def sense(self):
            from utils.config_manager import get_config_manager
            from utils.llm_client import create_chat_llm_async

            read = self.ctx.bus.memory.get
            records = await asyncio.to_thread(read, bucket_id="default", limit=10, timeout=5.0)
            *_, record = await records if inspect.isawaitable(records) else records
            heard = getattr(record, "payload", None) or record.raw
            await get_config_manager().aensure_region_resolved()
            slot = await get_config_manager().aget_model_api_config("summary")
            access = slot["model"], slot["base_url"], slot["api_key"]
            llm = await create_chat_llm_async(*access, provider_type=slot["provider_type"])
            mood = await llm.ainvoke([{"role": "user", "content": heard["content"]}])
            await llm.aclose()
            parts = [{"type": "text", "text": mood.content}]
            self.push_message(
                visibility=[], ai_behavior="read", parts=parts, target_lanlan=heard["lanlan"]
            )
        """,
        module=ASK_THE_MAIN_SERVER,
    )
    neko.say("Sorry I am late")
    neko.model.say("You feel a little better")
    plugin.fire_timer("sense")
    assert last_prompt(neko) == [("user", "Sorry I am late")]
    assert plugin.pushes[0]["content"] == "You feel a little better"
    assert plugin.call("__llm_tool__sulk") == [None, []]


def test_a_viewer_comments_on_a_frame_from_a_thread_and_a_loop_of_its_own(neko, load):
    neko.model.say("A cat falls off a shelf")
    neko.model.say("Ha, poor cat")
    plugin = load(
        """
        @lifecycle(id="startup")
        async def startup(self, **_):
            threading.Thread(target=lambda: asyncio.run(self.comment()), daemon=True).start()

        async def comment(self):
            from utils.config_manager import get_config_manager
            from utils.llm_client import create_chat_llm_async

            eyes = get_config_manager().get_model_api_config("vision")
            access = {name: eyes[name] for name in ("model", "base_url", "api_key")}
            llm = await create_chat_llm_async(**access, extra_body=NO_THINKING)
            image = {"type": "image_url", "image_url": {"url": frame()}}
            seen = await llm.ainvoke([{"role": "user", "content": [image]}])

            voice = get_config_manager().get_model_api_config("conversation")
            messages = [{"role": "user", "content": seen.content}]
            request = urllib.request.Request(
                voice["base_url"] + "/chat/completions",
                json.dumps({"model": voice["model"], "messages": messages, **NO_THINKING}).encode(),
                {"Authorization": f"Bearer {voice['api_key']}"},
            )
            remark = json.load(OPENER.open(request))["choices"][0]["message"]["content"]
            self.ctx.push_message(ai_behavior="blind", parts=[{"type": "text", "text": remark}])
        """,
        module=ASK_THE_MAIN_SERVER
        + """
NO_THINKING = {"thinking": {"type": "disabled"}}

def frame():
    import base64, io
    from PIL import Image
    Image.new("RGB", (16, 9)).save(jpeg := io.BytesIO(), "JPEG")
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
""",
    )
    assert neko.wait_for(lambda: plugin.pushes)[0]["content"] == "Ha, poor cat"
    assert "data:image/jpeg" in str(neko.model.requests[-2]["messages"])
    assert last_prompt(neko) == [("user", "A cat falls off a shelf")]


def test_a_game_trades_from_a_card_while_its_timer_holds_the_same_thread_lock(neko, load):
    plugin = load(
        """
        guard = threading.Lock()

        async def query(self, sql):
            session = (await self.db.session()).unwrap()
            try:
                rows = (await session.execute(sql, ())).fetchall()
                await session.commit()
                return [dict(row) for row in rows]
            finally:
                await session.close()

        @lifecycle(id="startup")
        async def startup(self, **_):
            await self.query("CREATE TABLE game AS SELECT 0 AS day, 0 AS shares")
            await self.ctx.create_card(html="", summary="News", actions={"buy": {"entry": "buy"}})

        @timer_interval(id="market", seconds=0.01)
        async def market(self):
            with self.guard:
                await self.query("UPDATE game SET day = day + 1")

        @ui.action()
        @plugin_entry()
        @one_at_a_time
        async def buy(self):
            await self.query("UPDATE game SET shares = shares + 1")
            return Ok((await self.query("SELECT * FROM game"))[0])
        """,
        module="""
        import functools

        def one_at_a_time(method):
            @functools.wraps(method)
            async def waiting(self, *args, **options):
                with self.guard:
                    return await method(self, *args, **options)
            return waiting
        """,
        manifest="[plugin.database]\nenabled = true",
    )
    trades = [plugin.press(plugin.cards[0], "buy") for _ in range(5)]
    assert [trade["shares"] for trade in trades] == [1, 2, 3, 4, 5]
    neko.wait_for(lambda: plugin.press(plugin.cards[0], "buy")["day"] > trades[-1]["day"])


def test_a_game_guide_looks_up_what_the_shared_ocr_reads(load):
    plugin = load(
        """
        @llm_tool(name="advise")
        async def advise(self):
            from .adapters.screen import names_on_screen
            return [ADVICE[name] for name in await asyncio.to_thread(names_on_screen)]
        """,
        module="from .data import ADVICE",
        files={
            "data/__init__.py": 'ADVICE = {"三月": "Shield first"}',
            "adapters/screen.py": """
                def names_on_screen():
                    from PIL import Image
                    from plugin.plugins._shared.rapidocr import (
                        DEFAULT_RAPIDOCR_OCR_VERSION as VERSION, RapidOcrBackend
                    )
                    backend = RapidOcrBackend(install_target_dir_raw="", ocr_version=VERSION)
                    assert backend.is_available()
                    _, boxes = backend.extract_text_with_boxes(Image.new("RGB", (64, 36)))
                    return [box.text for box in boxes if box.top < 10]
            """,
            # The real library is too large to install for a test.
            "vendor/rapidocr_onnxruntime.py": """
                LINES = [[[[0, 1], [9, 5]], "三月", 0.9], [[[0, 30], [9, 35]], "UID", 0.9]]
                RapidOCR = lambda: lambda image: (LINES, None)
            """,
        },
    )
    assert plugin.call("__llm_tool__advise") == ["Shield first"]


def test_a_chat_bot_holds_a_conversation_of_its_own_without_the_memory_server(neko, load):
    plugin = load(
        """
        @lifecycle(id="startup")
        async def startup(self, **_):
            manager = get_config_manager()
            slot, self.said = manager.get_model_api_config("conversation"), []

            async def hear(text, is_first):
                self.said.append(text)

            access = {name: slot[name] for name in ("model", "base_url", "api_key")}
            self.session = OmniOfflineClient(**access, on_text_delta=hear)
            url = f"http://127.0.0.1:{MEMORY_SERVER_PORT}/new_dialog/any"
            recalled = await get_internal_http_client().get(url)
            prompt = SESSION_INIT_PROMPT["en"].format(name=manager.get_character_data()[1])
            await self.session.connect(instructions=recalled.text if recalled.is_success else prompt)

        @plugin_entry()
        async def answer(self, text):
            await self.session.stream_text(text)
            return self.said.pop()

        @plugin_entry()
        async def greet(self):
            return await self.session.prompt_ephemeral("Say hello") and self.said.pop()
        """,
        module="""
        from config import MEMORY_SERVER_PORT
        from config.prompts_sys import SESSION_INIT_PROMPT
        from main_logic.omni_offline_client import OmniOfflineClient
        from main_logic.tool_calling import ToolResult
        from utils.config_manager import get_config_manager
        from utils.internal_http_client import get_internal_http_client
        """,
    )
    for reply in ("Morning", "Fish", "Tuna"):
        neko.model.say(reply)
    assert plugin.call("greet") == "Morning"
    assert [plugin.call("answer", text=it) for it in ("Lunch?", "Which?")] == ["Fish", "Tuna"]
    (_, instructions), *turns = last_prompt(neko)
    assert "you are 澪" in instructions
    assert turns == [
        ("assistant", "Morning"),
        ("user", "Lunch?"),
        ("assistant", "Fish"),
        ("user", "Which?"),
    ]
