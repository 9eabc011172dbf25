"""A plugin that shows whatever card or view it is asked for."""

PLUGIN = """
    @plugin_entry()
    async def card(self, html="<p>Hello</p>", summary="Hello", css="", actions=None):
        card = await self.ctx.create_card(html=html, summary=summary, css=css, actions=actions)
        return card.id

    @plugin_entry()
    async def view(self, title, html="<p>Hello</p>", actions=None):
        return (await self.ctx.create_view(title=title, html=html, actions=actions)).id

    @plugin_entry()
    async def update(self, id, fields):
        await self.ctx.get_view(id).update(**fields)

    @plugin_entry()
    async def close(self, id):
        await self.ctx.get_view(id).close()

    @plugin_entry()
    async def count_to(self, id, last):
        for n in range(1, last + 1):
            await self.ctx.get_card(id).update(html=f"<p>{n}</p>", summary=str(n))

    @plugin_entry()
    async def upload(self):
        import io
        from PIL import Image

        Image.new("RGB", (64, 48), "teal").save(png := io.BytesIO(), "PNG")
        return (await self.ctx.images.upload(png.getvalue()))["url"]

    @ui.action(id="start")
    @plugin_entry()
    async def play(self, track: str, _ctx: dict):
        self.logger.info("Played {}", track)
        card = self.ctx.get_card(_ctx["card_id"], target_lanlan=_ctx["lanlan_name"])
        await card.update(summary=f"Playing {track}")
        return Ok({"message": f"Started {track}", "ctx": _ctx})

    @ui.action()
    @plugin_entry()
    async def refuse(self):
        return Err(SdkError("No <b>disc</b>"))

    @ui.action()
    @plugin_entry()
    async def wait(self):
        self.go = asyncio.Event()
        self.logger.info("Waiting")
        await self.go.wait()

    @ui.action(id="wipe", label="Erase", tone="danger", confirm=tr("sure", default="Erase it all?"))
    @plugin_entry()
    async def erase(self):
        self.logger.info("Erased")
        return {"message": "Nothing is left"}

    @plugin_entry()
    async def release(self):
        self.go.set()
"""
ACTIONS = {
    "play": {"entry": "start", "args": {"track": "Nya"}},
    "refuse": {"entry": "refuse"},
    "wait": {"entry": "wait"},
}
