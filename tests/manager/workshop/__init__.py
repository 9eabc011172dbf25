"""A plugin whose arguments and settings are hard on a form."""

import asyncio
import threading
from datetime import date
from enum import Enum

from pydantic import BaseModel, Field, field_validator, model_validator

from plugin.sdk.plugin import NekoPluginBase, PluginSettings, neko_plugin, plugin_entry, ui


class Currency(Enum):
    YEN = "JPY"
    EURO = "EUR"


class Address(BaseModel):
    host: str
    port: int = 80


class Cat(BaseModel):
    lives: int


class Dog(BaseModel):
    breed: str
    size: int
    tricks: int


class Adoption(BaseModel):
    pet: Cat | Dog


class Trip(BaseModel):
    origin: str = "Kyoto"
    goal: str = "Nara"
    stops: list[str] = Field(default_factory=lambda: ["Uji", "Kizu"])
    bags: list[int] = [1] * 12

    @field_validator("origin", "goal")
    @classmethod
    def on_earth(cls, place):
        if place == "Moon":
            raise ValueError("No train goes there")
        return place

    @model_validator(mode="after")
    def goes_somewhere(self):
        if self.origin == self.goal:
            raise ValueError("The trip goes nowhere")
        return self


@neko_plugin
class Workshop(NekoPluginBase):
    class Settings(PluginSettings):
        volume: int = Field(5, le=10)
        nickname: str = "Tama"
        limit: int | None = 100
        until: date | None = None
        code: str | None = Field(None, pattern="^[A-Z]+$")
        proxy: Address | None = None
        mirror: Address = Address(host="near")
        topics: list[str] = Field(default_factory=lambda: ["cats", "tea"])

        @field_validator("nickname")
        @classmethod
        def is_polite(cls, nickname):
            if nickname == "Pest":
                raise ValueError("Be kind")
            return nickname

    may_end = threading.Event()
    ticks = 0

    @ui.context(id="main")
    async def state(self):
        return {}

    @plugin_entry()
    async def settings(self):
        return self.Settings(**await self.config.get("settings", {})).model_dump(mode="json")

    @plugin_entry()
    async def pay(self, pay_in: Currency, receive_in: Currency, sender: Address):
        return "paid"

    @plugin_entry()
    async def travel(self, trip: Trip):
        return trip

    @plugin_entry()
    async def adopt(self, adoption: Adoption):
        return repr(adoption.pet)

    @plugin_entry()
    async def tick(self, by: int = 1):
        self.ticks += by
        return self.ticks

    @plugin_entry(timeout=0)
    def grind(self):
        self.may_end.clear()
        asyncio.run(self.run_update(message="Grinding"))
        self.may_end.wait()

    @plugin_entry()
    async def release(self):
        self.may_end.set()

    @ui.action(label="Book")
    @plugin_entry()
    async def book(self, room: int, nights: int = 2, guests: int | None = None, note: str = ""):
        return repr([room, nights, guests, note])

    @ui.action(label="Weigh")
    @plugin_entry()
    async def weigh(self, grams: int | float, serial: int = 2**53 + 1, tare: int | float = 1.0):
        return repr([grams, serial, tare])

    @ui.action(label="Bake")
    @plugin_entry(timeout=120)
    def bake(self):
        self.may_end.clear()
        self.ticks = -1
        self.may_end.wait()
        return "baked"
