"""A waiting push, as it is stored for the next start."""

import base64
import math
import time

from msgspec import Struct, msgpack

from nekohost.host.bus.pushes import Push
from nekohost.host.services.media import Media
from nekohost.wire.messages import Pushed, Table
from nekohost.wire.values import to_msgpack


class _SavedPush(Struct):
    id: str
    plugin_id: str
    time: float
    expires_at: float
    """Infinite unless its plugin gave it a lifetime."""
    ai_behavior: str
    visibility: list[str]
    priority: int
    coalesce_key: str
    message_type: str
    description: str
    parts: list[Table]


def encode_push(push: Push, lifetime: float, media: Media) -> bytes:
    """Of a push that is only background, the text is kept: its images may be of the screen."""
    message = push.message
    parts: list[Table] = [{"type": "text", "text": push.text}]
    if message.ai_behavior == "respond":
        parts = [_inline(part, media) for part in message.parts]
    saved = _SavedPush(
        id=push.id,
        plugin_id=push.plugin_id,
        time=push.time,
        expires_at=time.time() + lifetime,
        ai_behavior=message.ai_behavior,
        visibility=message.visibility,
        priority=message.priority,
        coalesce_key=message.coalesce_key,
        message_type=message.message_type,
        description=message.description,
        parts=parts,
    )
    return to_msgpack(saved)


def decode_push(body: bytes) -> Push | None:
    """None if it has outlived the time that its plugin gave it."""
    saved = msgpack.decode(body, type=_SavedPush)
    lifetime = saved.expires_at - time.time()
    message = Pushed(
        source=saved.plugin_id,
        priority=saved.priority,
        visibility=saved.visibility,
        ai_behavior=saved.ai_behavior,
        parts=saved.parts,
        metadata={"expires_in_s": lifetime} if math.isfinite(lifetime) else {},
        target_lanlan=None,
        coalesce_key=saved.coalesce_key,
        message_type=saved.message_type,
        content=None,
        description=saved.description,
    )
    return Push(saved.id, saved.plugin_id, saved.time, message) if lifetime > 0 else None


def _inline(part: Table, media: Media) -> Table:
    """An uploaded image is in the host's memory only."""
    jpeg = media.at(str(part.get("url")))
    if jpeg is None:
        return part
    return {"type": "image", "mime": "image/jpeg", "binary_base64": base64.b64encode(jpeg).decode()}
