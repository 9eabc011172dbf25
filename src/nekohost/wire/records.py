"""The records on the bus, as plugins receive them."""

from typing import Any, ClassVar, Literal, TypeAlias

from msgspec import Struct, msgpack, structs

StoreName: TypeAlias = Literal[
    "messages", "events", "lifecycle", "conversations", "memory", "frames"
]


class Record(Struct, kw_only=True, array_like=True, tag_field="kind"):
    kind: ClassVar[str]
    id_field: ClassVar[str]

    type: str
    timestamp: float
    plugin_id: str | None = None
    source: str = ""
    priority: int = 0
    content: str | None = None
    metadata: dict[str, Any] = {}

    def key(self) -> str:
        """The id that tells this record from every other in its store."""
        return str(getattr(self, self.id_field))

    def dump(self) -> dict[str, Any]:
        return {"kind": self.kind, **structs.asdict(self)}

    @property
    def raw(self) -> dict[str, Any]:
        return self.dump()


class MessageRecord(Record, kw_only=True):
    """One `push_message`."""

    kind = "message"
    id_field = "message_id"

    message_id: str
    message_type: str
    description: str


class EventRecord(Record, kw_only=True):
    """One call of an entry."""

    kind = "event"
    id_field = "event_id"

    event_id: str
    entry_id: str
    args: dict[str, Any] | None


class LifecycleRecord(Record, kw_only=True):
    """A plugin or the host started or stopped."""

    kind = "lifecycle"
    id_field = "lifecycle_id"

    lifecycle_id: str
    detail: dict[str, Any] = {}


class ConversationRecord(Record, kw_only=True):
    """One turn of the user or the character."""

    kind = "conversation"
    id_field = "record_id"

    record_id: str
    conversation_id: str
    turn_type: str
    lanlan_name: str | None
    message_count: int


class MemoryRecord(Record, kw_only=True):
    """Something that the user said within the last hour."""

    kind = "memory"
    id_field = "record_id"

    record_id: str
    bucket_id: str
    payload: dict[str, Any]

    def dump(self) -> dict[str, Any]:
        return dict(self.payload)


class FrameRecord(Record, kw_only=True):
    """An image, byte for byte as the model's provider received it."""

    kind = "frame"
    id_field = "frame_id"

    frame_id: str
    image_base64: str
    mime: str
    captured_at: float
    turn_id: str | None
    generation: int
    lanlan_name: str | None


AnyRecord: TypeAlias = (
    MessageRecord | EventRecord | LifecycleRecord | ConversationRecord | MemoryRecord | FrameRecord
)
decode_record = msgpack.Decoder(AnyRecord).decode


class Query(Struct, array_like=True):
    """Which records of one store a read asks for. A field that is None sets no condition."""

    store: StoreName
    max_count: int = 50
    plugin_id: str | None = None
    source: str | None = None
    kind: str | None = None
    type: str | None = None
    priority_min: float | None = None
    since_ts: float | None = None
    until_ts: float | None = None
    group: str | None = None
    """The conversation id, or the memory bucket."""

    @property
    def newest_first(self) -> bool:
        """Reads come oldest first, but newest first once they have a condition."""
        unconditional = Query(self.store, self.max_count)
        return self.store != "memory" and self != unconditional
