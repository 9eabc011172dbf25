"""Shows a plugin with pages of its own: a TSX panel in ui/, and a Markdown guide in docs/."""

import time
from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from plugin.sdk.plugin import (
    Err,
    NekoPluginBase,
    Ok,
    SdkError,
    lifecycle,
    neko_plugin,
    plugin_entry,
    timer_interval,
    tr,
    ui,
    unwrap,
)

KEPT_SESSIONS = 200


def label(key: str) -> dict[str, Any]:
    """A field's title and description, which each viewer sees in their own language."""
    return {"title": tr(key), "description": tr(f"{key}.help")}


class NewSession(BaseModel, str_strip_whitespace=True):
    task: str = Field(default="", **label("field.task"))
    minutes: float = Field(default=25, gt=0, le=180, **label("field.minutes"))


@neko_plugin
class FocusTimer(NekoPluginBase):
    current: dict[str, Any] | None
    history: list[dict[str, Any]]

    @lifecycle(id="startup")
    async def restore(self):
        self.current = unwrap(await self.store.get("current"))
        self.history = unwrap(await self.store.get("history", []))

    @ui.context(id="main")
    async def panel_state(self):
        return {"current": self.current, "history": self.history, "today": self._today()}

    @ui.action(label=tr("action.start", default="Start"), tone="primary")
    @plugin_entry(name=tr("entry.start"), llm_result_fields=["task", "minutes"])
    async def start(self, params: NewSession, **_):
        if self.current:
            return Err(SdkError(self._say("error.running")))
        self.current = {**params.model_dump(), "started_at": time.time()}
        await self._save()
        return Ok(self.current)

    @ui.action(label=tr("action.stop", default="Stop"), tone="danger")
    @plugin_entry(name=tr("entry.stop"), llm_result_fields=["task", "minutes"])
    async def stop(self, **_):
        if not self.current:
            return Err(SdkError(self._say("error.idle")))
        return Ok(await self._end(self.current, completed=False))

    @plugin_entry(name=tr("entry.today"), llm_result_fields=["minutes", "completed"])
    async def today(self, **_):
        return Ok(self._today())

    @ui.action(
        label=tr("action.clear", default="Clear history"),
        tone="danger",
        confirm=tr("action.clear.confirm", default="Delete every past session?"),
    )
    @plugin_entry(name=tr("entry.clear"), metadata={"agent_hidden": True})
    async def clear(self, **_):
        self.history = []
        await self._save()
        return Ok(None)

    @timer_interval(id="watch", seconds=1)
    async def call_the_break(self):
        session = self.current
        if session and time.time() >= session["started_at"] + session["minutes"] * 60:
            await self._end(session, completed=True)
            news = self._say("break", n=f"{session['minutes']:g}")
            self.push_message(parts=[{"type": "text", "text": news}], ai_behavior="respond")

    async def _end(self, session: dict[str, Any], *, completed: bool) -> dict[str, Any]:
        spent = min(session["minutes"], round((time.time() - session["started_at"]) / 60, 1))
        record = {**session, "minutes": spent, "completed": completed}
        self.current = None
        self.history = [record, *self.history][:KEPT_SESSIONS]
        await self._save()
        return record

    async def _save(self) -> None:
        unwrap(await self.store.set("current", self.current))
        unwrap(await self.store.set("history", self.history))

    def _today(self) -> dict[str, int]:
        today = [it for it in self.history if date.fromtimestamp(it["started_at"]) == date.today()]
        return {
            "minutes": round(sum(it["minutes"] for it in today)),
            "completed": sum(it["completed"] for it in today),
        }

    def _say(self, key: str, **params: Any) -> str:
        return self.i18n.t(key, locale=self.ctx.locale, **params)
