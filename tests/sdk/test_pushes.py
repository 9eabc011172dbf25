import io

from PIL import Image

TEXT = {"type": "text", "text": "hi"}


def test_a_push_arrives_with_its_fields_and_defaults(scripted):
    sdk = scripted()
    receipt = sdk("""
        self.ctx.push_message(parts=[{"type": "text", "text": "hi"}])
        self.push_message(
            source="my_feature", visibility=["chat", "hud", "chat"], ai_behavior="blind", priority=5,
            parts=[{"type": "image", "data": b"png", "mime": "image/png"}, {"type": "odd", "x": 1}],
            target_lanlan="Mika", coalesce_key="k", metadata={"description": "A label"},
        )
    """)
    assert receipt == {"submitted": True}
    plain, full = sdk.plugin.pushes
    defaults = {"visibility": [], "ai_behavior": "respond", "priority": 0, "content": "hi"}
    assert {**defaults, "message_type": "proactive_notification"}.items() <= plain.items()
    assert full["parts"] == [
        {"type": "image", "mime": "image/png", "binary_base64": "cG5n"},
        {"type": "odd", "x": 1},
    ]
    assert (full["visibility"], full["source"], full["priority"]) == (
        ["chat", "hud"],
        "my_feature",
        5,
    )
    assert (full["description"], full["metadata"]["target_lanlan"]) == ("A label", "Mika")


def test_bad_arguments_raise_and_an_oversized_push_is_refused_whole(scripted):
    sdk = scripted()
    for arguments, error in {
        "visibility='chat'": "TypeError",
        "visibility=['wall']": "ValueError",
        "ai_behavior='shout'": "ValueError",
        "parts='hi'": "TypeError",
        "parts=[{'type': 'image', 'data': 'text'}]": "TypeError",
        "unheard_of=1": "TypeError",
    }.items():
        assert sdk.raises(f"self.push_message({arguments})").startswith(error), arguments
    push = "self.push_message(parts=[{{'type': 'image', 'data': bytes({})}}])"
    assert sdk(push.format(390 * 1024)) == {
        "ok": False,
        "submitted": False,
        "reason": "payload_too_large",
    }
    assert sdk.plugin.pushes == []
    assert sdk(push.format(380 * 1024)) == {"submitted": True}


def test_pushes_from_startup_and_from_threads_all_arrive_in_order(scripted):
    sdk = scripted("""
        def say(self, source, count):
            for n in range(count):
                assert self.push_message(source=source, priority=n)["submitted"]

        @lifecycle(id="startup")
        async def startup(self):
            self.say("startup", 1)
    """)
    sdk("await asyncio.gather(*(asyncio.to_thread(self.say, name, 500) for name in 'abcd'))")
    pushes = sdk.plugin.pushes
    assert pushes[0]["source"] == "startup"
    for name in "abcd":
        assert [push["priority"] for push in pushes if push["source"] == name] == list(range(500))


def test_first_version_pushes_are_translated_with_a_warning(scripted):
    sdk = scripted()
    play = {"type": "ui_action", "action": "media_play_url", "media_type": "audio", "url": "u"}
    allow = {"type": "ui_action", "action": "media_allowlist_add", "domains": ["d"]}
    for arguments, expected in {
        "content='hi', message_type='text'": ([], "respond", [TEXT]),
        "content='hi', delivery='passive'": ([], "read", [TEXT]),
        "content='hi', reply=False": (["hud"], "blind", [TEXT]),
        "content='hi', reply=False, visibility=['chat']": (["chat"], "respond", [TEXT]),
        "binary_url='u', mime='audio/mp3'": (
            [],
            "respond",
            [{"type": "audio", "url": "u", "mime": "audio/mp3"}],
        ),
        "message_type='music_play_url', metadata={'url': 'u'}": (["chat"], "blind", [play]),
        "message_type='music_allowlist_add', metadata={'domains': ['d']}": ([], "blind", [allow]),
    }.items():
        sdk(f"self.push_message({arguments})")
        push = sdk.plugin.pushes[-1]
        assert (push["visibility"], push["ai_behavior"], push["parts"]) == expected, arguments
    warned = sdk("""
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.push_message(description="d", content="c", unsafe=False)
        [(each.category.__name__, each.filename) for each in caught]
    """)
    assert warned == [["DeprecationWarning", "<snippet>"]] * 2
    assert sdk.plugin.pushes[-1]["metadata"] == {"description": "d"}


PICTURE = """
import io
from PIL import Image

def png(size, color=(0, 0, 0, 0), mode="RGBA"):
    file = io.BytesIO()
    Image.new(mode, size, color).save(file, "PNG")
    return file.getvalue()
"""


def test_an_upload_becomes_a_bounded_jpeg_on_white_also_in_startup(scripted, neko):
    sdk = scripted(
        """
        @lifecycle(id="startup")
        async def startup(self):
            self.part = await self.ctx.images.upload(png((3000, 300)), mime="image/png", timeout=9)
        """,
        module=PICTURE,
        manifest="[plugin_runtime]\ntimeout = 60",
    )
    part = sdk("self.part")
    assert (part["type"], part["mime"]) == ("image", "image/jpeg")
    picture = Image.open(io.BytesIO(neko.do(neko.host.media.at, part["url"])))
    assert (picture.format, picture.size, picture.getpixel((5, 5))) == (
        "JPEG",
        (2048, 205),
        (255, 255, 255),
    )
    assert sdk("self.push_message(visibility=['chat'], ai_behavior='read', parts=[self.part])")[
        "submitted"
    ]
    assert neko.do(neko.host.media.at, "http://127.0.0.1:9/media/x") is None
    for data, error in {
        "'text'": "TypeError",
        "b''": "ValueError",
        "b'not a picture'": "UnidentifiedImageError",
        "png((5000, 5000), 0, '1')": "ValueError",
    }.items():
        assert sdk.raises(f"await self.ctx.images.upload({data}, timeout=30)").startswith(error), (
            data
        )
