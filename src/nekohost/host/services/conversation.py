"""How a conversation feeds the bus and `@message` handlers. The companion is one such feeder."""

import base64
from collections import Counter
from typing import Literal, TypeAlias

from msgspec import structs

from nekohost.host.bus.stores import Bus
from nekohost.host.calls.access import AccessPolicy
from nekohost.host.calls.callers import MODEL
from nekohost.host.calls.calls import Calls
from nekohost.host.calls.runs import ERASED_MESSAGE, Run
from nekohost.host.plugins.catalog import Catalog
from nekohost.support.errors import Code, HostError
from nekohost.support.ids import new_id, new_time
from nekohost.wire.messages import MESSAGE, Names, NamesChanged, Progress, Returned, Table
from nekohost.wire.records import ConversationRecord, FrameRecord, MemoryRecord
from nekohost.wire.rights import CONVERSATION

FrameSource: TypeAlias = Literal[
    "screen", "camera", "plugin", "callback", "proactive", "user", "unknown"
]


class Conversation:
    def __init__(self, catalog: Catalog, bus: Bus, calls: Calls, access: AccessPolicy) -> None:
        self.names = self._own_names = Names()
        self._borrowed_names: Names | None = None
        self._catalog = catalog
        self._bus = bus
        self._calls = calls
        self._access = access
        self._turns: Counter[str] = Counter()
        self._generation = 0

    def set_names(self, *, user: str, character: str) -> None:
        """Say who is talking. Plugins see the names, and pushes have them filled in."""
        self._own_names = Names(user, character, self._own_names.locale)
        self._announce()

    def set_locale(self, locale: str) -> None:
        """Tell plugins the user's language. `UserLocale` decides which that is."""
        self._own_names = structs.replace(self._own_names, locale=locale)
        self._announce()

    def borrow_names(self, names: Names | None) -> None:
        """Those of another application stand before the host's own, unless empty, until None."""
        self._borrowed_names = names
        self._announce()

    def _announce(self) -> None:
        own, first = self._own_names, self._borrowed_names or self._own_names
        names = Names(
            first.user or own.user, first.character or own.character, first.locale or own.locale
        )
        if names == self.names:
            return
        self.names, self._calls.character = names, names.character
        for plugin in self._catalog:
            plugin.link.notify(NamesChanged(self.names))

    def user_said(
        self,
        text: str,
        *,
        conversation_id: str = "default",
        is_voice: bool = False,
        at: float | None = None,
    ) -> list[Run]:
        """Record the user's message, and return the runs of the handlers that it set going."""
        at = at or new_time()
        self.add_turn("user_message", text, conversation_id=conversation_id, at=at)
        payload = {
            "type": "user_message",
            "content": text,
            "lanlan": self.names.character,
            "is_voice": is_voice,
            "source": "chat",
            "_ts": at,
        }
        for bucket_id in {"default", self.names.character or "default"}:
            record = MemoryRecord(
                type="user_message",
                timestamp=at,
                source="chat",
                content=text,
                record_id=new_id(),
                bucket_id=bucket_id,
                payload=payload,
            )
            self._bus.remember(record, bucket_id)
        return self._tell_handlers(text, conversation_id)

    def add_turn(
        self,
        turn_type: str,
        text: str,
        *,
        conversation_id: str = "default",
        at: float | None = None,
    ) -> None:
        """Record an "assistant_message", "proactive_instruction" or "proactive_reply"."""
        self._turns[conversation_id] += 1
        fields: Table = {
            "conversation_id": conversation_id,
            "turn_type": turn_type,
            "lanlan_name": self.names.character or None,
            "message_count": self._turns[conversation_id],
        }
        record = ConversationRecord(
            type="conversation_turn",
            timestamp=at or new_time(),
            source="chat",
            content=text,
            metadata=fields,
            record_id=new_id(),
            **fields,
        )
        self._bus.stores["conversations"].add(record, conversation_id)

    def frame_sent(
        self,
        image: bytes,
        mime: str,
        *,
        source: FrameSource = "user",
        turn_id: str | None = None,
        metadata: Table | None = None,
    ) -> str:
        """Record an image that the model's provider has received, and return its frame id."""
        if source in ("screen", "camera"):  # Only live capture advances the generation.
            self._generation += 1
        now = new_time()
        record = FrameRecord(
            type="provider_frame",
            timestamp=now,
            source=source,
            metadata=metadata or {},
            frame_id=new_id(),
            image_base64=base64.b64encode(image).decode(),
            mime=mime,
            captured_at=now,
            turn_id=turn_id,
            generation=self._generation,
            lanlan_name=self.names.character or None,
        )
        self._bus.stores["frames"].add(record)
        return record.frame_id

    def forget(self) -> None:
        """Remove what was said and shown from the bus, and from the model's calls, which quote it."""
        self._turns.clear()
        self._bus.forget_conversation()
        self._bus.stores["events"].clear(source=MODEL.label)
        for run in self._calls.history.latest():
            if run.caller == MODEL and run.finished_at:
                _erase(run)
        self._calls.history.saved.erase_chat()

    def _tell_handlers(self, text: str, conversation_id: str) -> list[Run]:
        args = {"text": text, "sender": self.names.user or "user", "role": "user"}
        listeners = [
            (plugin, handler)
            for plugin in self._catalog
            if plugin.is_up
            for handler in plugin.report.handlers.values()
            if handler.event_type == MESSAGE and handler.metadata.get("source", "chat") == "chat"
        ]
        runs = []
        for plugin, handler in listeners:
            if not self._access.may_read_store(plugin, "conversations"):
                plugin.note_refusal(CONVERSATION, "hear your chat messages")
                continue
            plugin.note_read("conversations")
            context = {"conversation_id": conversation_id}
            run = Run(
                plugin.id, handler.id, args, event_type=MESSAGE, context=context, recorded=False
            )
            try:
                runs.append(self._calls.submit(run))
            except HostError as error:
                plugin.log.note("WARNING", f"{handler.id} missed a message: {error}")
        return runs


def _erase(run: Run) -> None:
    """Leave only which entry ran, when, and how it ended."""
    run.encoded_args, run.exports, run.progress = b"", [], Progress()
    run.returned = run.returned and Returned(b"null")
    if run.error:
        run.error = HostError(Code.parse(run.error.code), ERASED_MESSAGE)
