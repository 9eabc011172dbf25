"""A plugin with every kind of page."""

import asyncio
import json
import os
import urllib.error
import urllib.request
from typing import Literal

from plugin.sdk.plugin import Err, NekoPluginBase, Ok, SdkError, neko_plugin, plugin_entry, tr, ui


@neko_plugin
class Showcase(NekoPluginBase):
    count = 0

    @ui.context(id="counter")
    def counter(self):
        return {"count": self.count, "greeting": tr("hello", name="Mio")}

    @ui.context(id="failing")
    def failing(self):
        raise RuntimeError("no state today")

    @ui.action(id="bump", label=tr("add"), order=1)
    @plugin_entry()
    async def add(self, amount: int = 1):
        self.count += amount
        return Ok({"count": self.count})

    @ui.action(label="Reset", tone="danger", confirm="Start again from zero?", order=2)
    @plugin_entry()
    async def reset(self):
        self.count = 0
        return await self.finish(data={"count": 0})

    @ui.action(label="Refuse", order=3)
    @plugin_entry()
    async def refuse(self):
        return Err(SdkError("<b>not</b> now"))

    @ui.action(label="Order", group="shop")
    @plugin_entry()
    async def order(
        self, cups: int, extras: list[str], size: Literal["S", "L"] = "S", iced: bool = False
    ):
        return Ok([cups, extras, size, iced])

    @ui.action(label="Wait", group="shop", order=1)
    @plugin_entry()
    async def wait(self):
        await asyncio.Event().wait()

    @plugin_entry()
    async def private(self):
        return Ok("reached through /runs")

    @plugin_entry()
    def push(self, plugin_id: str, text: str):
        """Post to a plugin's pages as its helper programs do: with no token."""
        port = os.environ["NEKO_USER_PLUGIN_SERVER_PORT"]
        url = f"http://127.0.0.1:{port}/plugin/{plugin_id}/ui-api/push"
        try:
            with urllib.request.urlopen(url, json.dumps({"text": text}).encode()) as reply:
                return Ok(reply.status)
        except urllib.error.HTTPError as refusal:
            return Ok(refusal.code)
