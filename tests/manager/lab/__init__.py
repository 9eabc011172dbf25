"""A plugin with one of everything that the manager shows."""

import asyncio
from typing import Annotated, Literal

from pydantic import BaseModel, Field, field_validator

from plugin.sdk.plugin import (
    NekoPluginBase,
    PluginSettings,
    SettingsField,
    neko_plugin,
    plugin_entry,
    quick_action,
    tr,
)


class Address(BaseModel):
    city: str = Field(description="Where it goes")
    floor: int = 1


class Order(BaseModel):
    item: str = Field(min_length=2, description="What to order")
    size: Literal["small", "large"] = "small"
    count: int = Field(1, ge=1, le=10)
    gift: bool = False
    letter: str = Field("", max_length=2000)
    tags: list[str] = []
    address: Address
    coupon: int | None = None
    extras: dict[str, int] = {}

    @field_validator("item")
    @classmethod
    def in_stock(cls, item):
        if item == "unicorn":
            raise ValueError("Unicorns are sold out")
        return item


@neko_plugin
class Lab(NekoPluginBase):
    class Settings(PluginSettings):
        mood: Literal["calm", "lively"] = SettingsField("calm", hot=True)
        volume: int = SettingsField(5, ge=0, le=10, hot=True, description="How loud")
        greeting: str = SettingsField("Hello", max_length=1000)

    @plugin_entry(name=tr("echo"), llm_result_fields=["said"])
    async def echo(self, word: Annotated[str, "What to say"], number: int = 0):
        return {"said": word, "private": number}

    @plugin_entry()
    async def count(self, to: int):
        return list(range(to))

    @plugin_entry()
    async def order(self, order: Order):
        return order

    @plugin_entry(timeout=0)
    async def slow(self):
        await self.run_update(progress=0.4, message="Stirring")
        await self.export_push(export_type="text", text="first taste", label="Sample")
        await asyncio.Future()

    @plugin_entry()
    async def fail(self):
        raise ValueError("<img src=x onerror=alert(1)>")

    @quick_action(priority=1)
    @plugin_entry(name="Ring the bell")
    async def ring(self):
        parts = [{"type": "text", "text": "<i>Ding</i> for {MASTER_NAME}"}]
        self.push_message(visibility=["hud"], ai_behavior="blind", parts=parts)
        return "rung"

    @plugin_entry()
    async def log(self, message: str, level: str = "info", times: int = 1):
        for _ in range(times):
            getattr(self.logger, level)(message)

    @plugin_entry()
    async def offer(self, offered: bool):
        if offered:
            self.register_dynamic_entry("extra", self.ring, name="Extra")
            self.register_list_action(
                {
                    "id": "logs",
                    "kind": "route",
                    "label": "See it",
                    "target": "/ui/plugins/lab?tab=logs",
                }
            )
        else:
            self.unregister_dynamic_entry("extra")

    @plugin_entry(metadata={"agent_hidden": True})
    async def settings(self, volume: int | None = None):
        if volume is not None:
            await self.config.update({"settings": {"volume": volume}})
        return (await self.config.dump())["settings"]

    @plugin_entry(input_schema={"properties": {"lamp": {"type": "boolean"}}})
    async def wire(self, lamp="left alone"):
        return [lamp]

    @plugin_entry()
    async def eavesdrop(self):
        return len(await self.bus.conversations.get(max_count=5))
