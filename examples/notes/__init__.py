"""Shows how to use the store, offer settings, check arguments and send the user a notice."""

import time
import uuid
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from plugin.sdk.plugin import (
    Err,
    NekoPluginBase,
    Ok,
    PluginSettings,
    Result,
    SdkError,
    SettingsField,
    neko_plugin,
    plugin_entry,
    tr,
    unwrap,
)
from plugin.sdk.plugin.settings import create_settings_safe


def label(key: str) -> dict[str, Any]:
    """A field's title and description, which each viewer sees in their own language."""
    return {"title": tr(key), "description": tr(f"{key}.help")}


class NewNote(BaseModel):
    text: str = Field(min_length=1, max_length=2000, **label("text"))
    tags: list[str] = Field(default=[], **label("tags"))


@neko_plugin
class Notes(NekoPluginBase):
    class Settings(PluginSettings):
        max_results: int = SettingsField(20, hot=True, ge=1, le=100, **label("max_results"))
        order: Literal["newest", "oldest"] = SettingsField("newest", hot=True, **label("order"))

    @plugin_entry(name=tr("add"), description=tr("add.help"))
    async def add(self, note: NewNote) -> Ok[dict[str, str]]:
        note_id = uuid.uuid4().hex[:8]
        unwrap(await self.store.set(note_id, {**note.model_dump(), "time": time.time()}))
        text = {"type": "text", "text": self._say("noted", text=note.text)}
        self.push_message(visibility=["hud"], ai_behavior="blind", parts=[text])
        return Ok({"id": note_id})

    @plugin_entry(name=tr("find"), description=tr("find.help"))
    async def find(self, query: Annotated[str, Field(**label("query"))] = "") -> Ok[dict[str, Any]]:
        settings = create_settings_safe(self.Settings, await self.config.get("settings"))
        found = [
            {"id": note_id, **note}
            for note_id, note in unwrap(await self.store.dump()).items()
            if query.casefold() in " ".join([note["text"], *note["tags"]]).casefold()
        ]
        found.sort(key=lambda note: note["time"], reverse=settings.order == "newest")
        return Ok({"count": len(found), "notes": found[: settings.max_results]})

    @plugin_entry(name=tr("delete"), description=tr("delete.help"))
    async def delete(
        self, id: Annotated[str, Field(**label("id"))]
    ) -> Result[dict[str, str], SdkError]:
        if unwrap(await self.store.delete(id)):
            return Ok({"deleted": id})
        return Err(SdkError(self._say("no_note", id=id), code="NOT_FOUND"))

    def _say(self, key: str, **params: Any) -> str:
        return self.i18n.t(key, locale=self.ctx.locale, **params)
