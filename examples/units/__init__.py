"""Shows choices made with `Literal`, arguments checked by Pydantic, and plain `def` entries."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from plugin.sdk.plugin import (
    Err,
    NekoPluginBase,
    Ok,
    Result,
    SdkError,
    neko_plugin,
    plugin_entry,
    tr,
)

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


def label(key: str) -> dict[str, Any]:
    """A field's title and description, which each viewer sees in their own language."""
    return {"title": tr(key), "description": tr(f"{key}.help")}


class Conversion(BaseModel):
    value: float = Field(**label("value"))
    source: Unit = Field(**label("source"))
    target: Unit = Field(**label("target"))


class Span(BaseModel):
    end: date = Field(**label("end"))
    start: date | None = Field(default=None, **label("start"))


@neko_plugin
class Units(NekoPluginBase):
    @plugin_entry(name=tr("convert"), description=tr("convert.help"))
    def convert(self, params: Conversion) -> Result[dict[str, Any], SdkError]:
        quantity, scale, offset = UNITS[params.source]
        wanted, wanted_scale, wanted_offset = UNITS[params.target]
        if quantity != wanted:
            message = self._say("mismatch", source=self._say(quantity), target=self._say(wanted))
            return Err(SdkError(message))
        value = (params.value + offset) * scale / wanted_scale - wanted_offset
        return Ok({"value": round(value, 6), "unit": params.target})

    @plugin_entry(name=tr("days_until"), description=tr("days_until.help"))
    def days_until(self, params: Span) -> Ok[dict[str, Any]]:
        days = (params.end - (params.start or date.today())).days
        return Ok({"days": days, "weekday": self._say(f"weekday.{params.end.weekday()}")})

    def _say(self, key: str, **params: Any) -> str:
        return self.i18n.t(key, locale=self.ctx.locale, **params)
