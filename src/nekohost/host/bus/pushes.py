"""A message that a plugin has pushed, as the host passes it on."""

from msgspec import Struct

from nekohost.wire.messages import Names, Pushed, Table
from nekohost.wire.records import MessageRecord


class Push(Struct, frozen=True):
    id: str
    plugin_id: str
    time: float
    message: Pushed

    @property
    def text(self) -> str:
        """The text parts, joined."""
        parts = self.message.parts
        return "\n".join(
            [str(part.get("text", "")) for part in parts if part.get("type") == "text"]
        )

    def record(self) -> MessageRecord:
        message = self.message
        return MessageRecord(
            type="MESSAGE_PUSH",
            timestamp=self.time,
            plugin_id=self.plugin_id,
            source=message.source,
            priority=message.priority,
            content=(self.text or None) if message.content is None else message.content,
            metadata=message.metadata,
            message_id=self.id,
            message_type=message.message_type,
            description=message.description,
        )

    def dump(self) -> Table:
        """Every field of the message, in one dict."""
        sent = {name: getattr(self.message, name) for name in self.message.__struct_fields__}
        return {**sent, **self.record().dump()}


def fill_names(text: str, names: Names) -> str:
    """Put the user's and the character's names in their placeholders, where they are known."""
    for placeholder, name in (("{MASTER_NAME}", names.user), ("{LANLAN_NAME}", names.character)):
        text = text.replace(placeholder, name or placeholder)
    return text
