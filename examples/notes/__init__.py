"""The store, settings, a Pydantic model and a message to the user."""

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
    unwrap,
)
from plugin.sdk.plugin.settings import create_settings_safe


class NewNote(BaseModel):
    text: str = Field(min_length=1, max_length=2000, description="What to remember")
    tags: list[str] = Field(default=[], description="Words to file it under")


@neko_plugin
class Notes(NekoPluginBase):
    class Settings(PluginSettings):
        max_results: int = SettingsField(20, hot=True, ge=1, le=100, description="Notes to list")
        order: Literal["newest", "oldest"] = SettingsField("newest", hot=True)

    @plugin_entry(name="Add a note", description="Remember something for later.")
    async def add(self, note: NewNote) -> Ok[dict[str, str]]:
        note_id = uuid.uuid4().hex[:8]
        unwrap(await self.store.set(note_id, {**note.model_dump(), "time": time.time()}))
        text = {"type": "text", "text": f"Noted: {note.text}"}
        self.push_message(visibility=["hud"], ai_behavior="blind", parts=[text])
        return Ok({"id": note_id})

    @plugin_entry(name="Find notes", description="List the notes that have a word or a tag.")
    async def find(
        self, query: Annotated[str, "Leave it empty for all notes"] = ""
    ) -> Ok[dict[str, Any]]:
        settings = create_settings_safe(self.Settings, await self.config.get("settings"))
        found = [
            {"id": note_id, **note}
            for note_id, note in unwrap(await self.store.dump()).items()
            if query.casefold() in " ".join([note["text"], *note["tags"]]).casefold()
        ]
        found.sort(key=lambda note: note["time"], reverse=settings.order == "newest")
        return Ok({"count": len(found), "notes": found[: settings.max_results]})

    @plugin_entry(name="Delete a note", description="Forget the note with this id.")
    async def delete(self, id: str) -> Result[dict[str, str], SdkError]:
        if unwrap(await self.store.delete(id)):
            return Ok({"deleted": id})
        return Err(SdkError(f"There is no note {id!r}.", code="NOT_FOUND"))
