"""A served host with a plugin, and its bridge on a second nekohost that stands in for N.E.K.O."""

import zipfile

from support import wait_for, write_files

DEMO = """
def note(self, text):
    self.data_path().mkdir(parents=True, exist_ok=True)
    with self.data_path("notes").open("a") as file:
        file.write(text + "\\n")

@plugin_entry(name="Echo", description="Says it back.", timeout=45, llm_result_fields=["text"])
async def echo(self, text: str, **given):
    await self.export_push(export_type="binary", binary_data=b"\\0\\1", label="bytes")
    return {"text": text, "context": given["_ctx"]}

@plugin_entry(metadata={"result_kind": "event"})
async def whisper(self):
    return await self.finish(data=[1], delivery="silent", message="Shh.")

@plugin_entry()
async def fail(self):
    return Err(SdkError("no luck", code="UNLUCKY", details={"tries": 1}))

@plugin_entry(metadata={"agent_hidden": True})
async def hidden(self):
    return 1

@plugin_entry()
async def grow(self, on: bool):
    self.register_dynamic_entry("sprout", lambda: "up") if on else self.unregister_dynamic_entry("sprout")

@plugin_entry(timeout=0)
async def wait(self, label):
    await self.run_update(progress=0.5, stage="waiting")
    self.note(f"{label} began")
    try:
        await asyncio.Future()
    finally:
        self.note(f"{label} ended")

@plugin_entry()
async def count(self, label, to, **options):
    for n in range(to):
        text = {"type": "text", "text": f"{label} {n}"}
        while not self.push_message(parts=[text], ai_behavior=options.get("how"))["submitted"]:
            await asyncio.sleep(0.01)

async def upload(self):
    import io
    from PIL import Image
    Image.new("RGB", (30, 20)).save(file := io.BytesIO(), "PNG")
    return await self.ctx.images.upload(file.getvalue(), timeout=30)

@plugin_entry()
async def picture(self):
    parts = [{"type": "text", "text": "Look, {LANLAN_NAME}"}, await self.upload()]
    parts.append({"type": "image", "data": b"raw", "mime": "image/png"})
    self.push_message(parts=parts, visibility=["chat"], priority=7, coalesce_key="look")

@plugin_entry()
async def peek(self, at):
    try:
        return os.listdir(at)
    except PermissionError:
        return []

@plugin_entry()
async def play(self):
    music = {"type": "ui_action", "action": "media_play_url", "url": "https://example.test/a.mp3"}
    self.push_message(parts=[music], visibility=["chat"], ai_behavior="blind")

@plugin_entry()
async def post(self):
    html = f'<img src="{(await self.upload())["url"]}"><button data-neko-action="go">Go</button>'
    actions = {"go": {"entry": "pressed", "args": {"word": "Done"}}}
    self.card = await self.ctx.create_card(html=html, summary="New", actions=actions)
    self.view = await self.ctx.create_view(title="Panel", html="<p>")

@ui.action(tone="danger")
@plugin_entry()
async def pressed(self, word):
    await self.card.update(summary=word)
    await self.view.close()
    return {"message": word}

@ui.action(confirm=True)
@plugin_entry()
async def wipe(self, label):
    self.note(f"{label} wiped")
    return f"{label} is gone"

@plugin_entry()
async def delegate(self, label):
    return await self.plugins.call_entry("demo:wipe", {"label": label})

@llm_tool(description="Adds one.", parameters={"type": "object", "properties": {"to": {"type": "number"}}})
async def add(self, to=0):
    return {"output": to + 1, "is_error": to < 0}

@ui.action(confirm=True)
@plugin_entry()
@llm_tool()
async def burn(self):
    self.note("burnt")
    return "ashes"

@message(id="hear", source="chat")
async def hear(self, text, **_):
    self.note(f"heard {text}")

@plugin_entry()
async def surroundings(self):
    turns = await self.bus.conversations.get()
    frames = await self.bus.frames.get()
    return {
        "turns": [[each.turn_type, each.content] for each in turns],
        "frames": [[each.source, each.image_base64] for each in frames],
        "character": self.ctx.current_lanlan,
        "locale": self.ctx.locale,
    }
"""

_OLD_SDK = '''
from plugin.sdk.plugin import NekoPluginBase, neko_plugin

from . import BridgePlugin


class OldContext:
    def __init__(self, ctx):
        self._ctx = ctx

    def push_message(self, *, source, message_type, description="", priority=0, content=None,
                     metadata=None, target_lanlan=None):
        self._ctx.push_message(source=source, message_type=message_type, content=content,
                               metadata=metadata)


class OldBase(NekoPluginBase):
    """What the SDK of April 2026 has."""

    def __init__(self, ctx):
        super().__init__(ctx)
        self.ctx = OldContext(ctx)

    def push_message(self, **options):
        return self.ctx.push_message(**options)

    @property
    def register_llm_tool(self):
        raise AttributeError("register_llm_tool")


@neko_plugin
class Old(BridgePlugin, OldBase):
    pass
'''

AT_ONCE = {"nekohost": {"start_delay": 0}}


def unpack(package, parent, *, old=False):
    with zipfile.ZipFile(package) as zipped:
        zipped.extractall(parent)
    folder = parent / "payload/plugins/nekohost_bridge"
    if old:
        manifest = (folder / "plugin.toml").read_text().replace(":BridgePlugin", ".old:Old")
        write_files(folder, {"old.py": _OLD_SDK, "plugin.toml": manifest})
    return folder


def build(server, parent):
    """The plugin's package, with a token of its own. Also gives that token's name."""
    reply = server.http.post("/api/bridge-packages")
    write_files(parent, {"bridge.neko-plugin": reply.content})
    return parent / "bridge.neko-plugin", reply.headers["X-Token-Name"]


def until(bridge, state):
    wait_for(lambda: (bridge.status or {}).get("status") == state)
    return bridge


def connect(neko, folder):
    bridge = until(neko.load(folder, config=AT_ONCE), "connected")
    wait_for(lambda: "demo__echo" in bridge.entries)
    return bridge


def notes(server, label):
    file = server.data / "plugins/demo/data/notes"
    return (
        [line for line in file.read_text().splitlines() if label in line] if file.exists() else []
    )


def heard(bridge, label):
    """The texts that the character has been pushed."""
    return [push["content"] for push in bridge.pushes if label in (push["content"] or "")]


def in_our_chat(server, label):
    """With no model, the companion shows each push that it would have answered."""
    items = server.http.get("/api/chat/history").json()["items"]
    texts = (part.get("text", "") for item in items for part in item["parts"])
    return [text for text in texts if label in text]


def status(server):
    return server.http.get("/api/bridge").json()


def numbered(label, to):
    return [f"{label} {n}" for n in range(to)]
