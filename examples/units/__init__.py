"""Choices as `Literal`, validation by a model, and handlers that are plain functions."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from plugin.sdk.plugin import Err, NekoPluginBase, Ok, Result, SdkError, neko_plugin, plugin_entry

Unit = Literal["m", "km", "cm", "in", "ft", "mi", "kg", "g", "lb", "oz", "C", "F", "K"]

# What each unit measures, and its scale and offset from that quantity's base unit.
UNITS: dict[Unit, tuple[str, float, float]] = {
    "m": ("length", 1, 0),
    "km": ("length", 1000, 0),
    "cm": ("length", 0.01, 0),
    "in": ("length", 0.0254, 0),
    "ft": ("length", 0.3048, 0),
    "mi": ("length", 1609.344, 0),
    "kg": ("weight", 1, 0),
    "g": ("weight", 0.001, 0),
    "lb": ("weight", 0.45359237, 0),
    "oz": ("weight", 0.028349523125, 0),
    "K": ("temperature", 1, 0),
    "C": ("temperature", 1, 273.15),
    "F": ("temperature", 5 / 9, 459.67),
}


class Conversion(BaseModel):
    value: float = Field(description="The amount")
    source: Unit = Field(description="Its unit")
    target: Unit = Field(description="The unit that you want")


class Span(BaseModel):
    end: date = Field(description="The day to count to")
    start: date | None = Field(default=None, description="The day to count from; today if empty")


@neko_plugin
class Units(NekoPluginBase):
    @plugin_entry(name="Convert", description="Convert a length, weight or temperature.")
    def convert(self, params: Conversion) -> Result[dict[str, Any], SdkError]:
        quantity, scale, offset = UNITS[params.source]
        wanted, wanted_scale, wanted_offset = UNITS[params.target]
        if quantity != wanted:
            return Err(SdkError(f"A {quantity} cannot become a {wanted}."))
        value = (params.value + offset) * scale / wanted_scale - wanted_offset
        return Ok({"value": round(value, 6), "unit": params.target})

    @plugin_entry(name="Days until", description="Count the days to a date.")
    def days_until(self, params: Span) -> Ok[dict[str, Any]]:
        days = (params.end - (params.start or date.today())).days
        return Ok({"days": days, "weekday": params.end.strftime("%A")})
