"""`push_message`: checking a message, and translating the deprecated first version of it."""

import binascii
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, Unpack

from nekohost.support.errors import HostError
from nekohost.wire.limits import MAX_PUSH_BYTES
from nekohost.wire.messages import Pushed, Table
from nekohost.wire.values import plain
from plugin.sdk.plugin.link import HostLink, SendFailure

AiBehavior: TypeAlias = Literal["respond", "read", "blind"]

_ENVELOPE_BYTES = 227  # What the host adds to a push, such as its id and time.
_DELIVERY_AXES: dict[object, tuple[list[str], str]] = {
    "passive": ([], "read"),
    "silent": (["hud"], "blind"),
    False: (["hud"], "blind"),
}
_V1_TYPES = {"media_play_url": "music_play_url", "media_allowlist_add": "music_allowlist_add"}


class PushMessageResult(TypedDict):
    """`submitted` means that the message is on its way to the host, and no more than that."""

    submitted: bool
    ok: NotRequired[Literal[False]]
    reason: NotRequired[SendFailure]


class V1Options(TypedDict, total=False):
    message_type: str | None
    description: str | None
    content: object
    binary_data: bytes | None
    binary_url: str | None
    mime: str | None
    delivery: str | bool | None
    reply: bool | None
    unsafe: bool
    fast_mode: bool


class PushOptions(V1Options, total=False):
    visibility: Sequence[Literal["chat", "hud"]] | None
    ai_behavior: AiBehavior | None
    parts: Sequence[Mapping[str, Any]] | None
    source: str
    target_lanlan: str | None
    metadata: Mapping[str, Any] | None
    priority: int
    coalesce_key: str | None


def submit(link: HostLink, options: PushOptions) -> PushMessageResult:
    try:
        refusal = link.offer(_build(**options), MAX_PUSH_BYTES - _ENVELOPE_BYTES)
    except HostError as error:
        raise ValueError(error.message) from None
    return {"ok": False, "submitted": False, "reason": refusal} if refusal else {"submitted": True}


def _build(
    *,
    visibility: Any = None,
    ai_behavior: Any = None,
    parts: Any = None,
    source: Any = "",
    target_lanlan: Any = None,
    metadata: Any = None,
    priority: Any = 0,
    coalesce_key: Any = None,
    **v1: Unpack[V1Options],
) -> Pushed:
    metadata = plain(dict(metadata)) if metadata else {}
    if v1:
        visibility, ai_behavior, parts = _from_v1(v1, visibility, ai_behavior, parts, metadata)
    if ai_behavior is None:
        ai_behavior = "respond"
    elif ai_behavior not in ("respond", "read", "blind"):
        raise ValueError(f"ai_behavior must be 'respond', 'read' or 'blind', not {ai_behavior!r}.")
    if parts is not None and not isinstance(parts, list | tuple):
        raise TypeError(f"parts must be a list of dicts, not {type(parts).__name__}.")
    parts = [_part(part) for part in parts or ()]
    if target := target_lanlan or metadata.get("target_lanlan") or None:
        metadata["target_lanlan"] = target = str(target)
    content = v1.get("content")
    return Pushed(
        str(source or ""),
        int(priority or 0),
        _visibility(visibility),
        ai_behavior,
        parts,
        metadata,
        target,
        str(coalesce_key or ""),
        str(v1.get("message_type") or _message_type(parts, ai_behavior)),
        None if content is None or parts == [{"type": "text", "text": content}] else str(content),
        str(v1.get("description") or metadata.get("description") or ""),
    )


def _visibility(visibility: object) -> list[str]:
    if visibility is None:
        return []
    if not isinstance(visibility, list | tuple):
        raise TypeError(f"visibility must be a list such as ['chat'], not {visibility!r}.")
    for place in visibility:
        if place not in ("chat", "hud"):
            error = ValueError if isinstance(place, str) else TypeError
            raise error(f"visibility may hold 'chat' and 'hud', not {place!r}.")
    return list(dict.fromkeys(visibility))


def _part(part: object) -> Table:
    if not isinstance(part, dict | Mapping):
        raise TypeError(f"Each of parts must be a dict, not {type(part).__name__}.")
    checked: Table = dict(part)
    if checked.get("type") == "text" and len(checked) == 2 and type(checked.get("text")) is str:
        return checked
    data = checked.pop("data", None)
    checked = dict(plain(checked))
    if data is not None:
        if not isinstance(data, bytes | bytearray):
            raise TypeError(f"The data of a part must be bytes, not {type(data).__name__}.")
        checked["binary_base64"] = binascii.b2a_base64(data, newline=False).decode()
    return checked


def _message_type(parts: list[Table], ai_behavior: str) -> str:
    for part in parts:
        if part.get("type") == "ui_action" and str(part.get("action")) in _V1_TYPES:
            return _V1_TYPES[part["action"]]
    return "text" if ai_behavior == "blind" else "proactive_notification"


def _from_v1(
    v1: V1Options, visibility: Any, ai_behavior: Any, parts: Any, metadata: Table
) -> tuple[Any, Any, Any]:
    """Give visibility, ai_behavior and parts. What the caller passed in the new form wins."""
    for name, value in v1.items():
        if name not in V1Options.__annotations__:
            raise TypeError(f"push_message() got an unexpected keyword argument {name!r}")
        if value is not None and not (name in ("unsafe", "fast_mode") and value is False):
            advice = f"push_message({name}=...) is deprecated. Use parts, visibility, ai_behavior."
            warnings.warn(advice, DeprecationWarning, stacklevel=5)
    if v1.get("description"):
        metadata.setdefault("description", str(v1["description"]))

    axes: tuple[Any, Any] = (None, None)
    if visibility is None and ai_behavior is None:
        delivery = v1.get("delivery")
        if delivery is None and v1.get("reply") is not None:
            delivery = bool(v1["reply"])
        axes = _DELIVERY_AXES.get(delivery, axes)
    action = _v1_action(v1.get("message_type"), metadata)
    if action:
        axes = (["chat"] if action["action"] == "media_play_url" else [], "blind")
    return (
        axes[0] if visibility is None else visibility,
        axes[1] if ai_behavior is None else ai_behavior,
        [*_v1_parts(v1), *filter(None, [action])] if parts is None else parts,
    )


def _v1_parts(v1: V1Options) -> list[Table]:
    content, data, url, mime = map(v1.get, ("content", "binary_data", "binary_url", "mime"))
    parts: list[Table] = [] if content is None else [{"type": "text", "text": str(content)}]
    family = str(mime).partition("/")[0]
    media = {"type": family if family in ("audio", "video") else "image"}
    if data is not None:
        parts.append({**media, "data": data, "mime": mime or "application/octet-stream"})
    elif url:
        parts.append({**media, "url": url, **({"mime": mime} if mime else {})})
    return parts


def _v1_action(message_type: str | None, metadata: Table) -> Table | None:
    if message_type == "music_play_url":
        action = {"action": "media_play_url", "media_type": metadata.get("media_type") or "audio"}
        optional: tuple[str, ...] = ("url", "name", "artist")
    elif message_type == "music_allowlist_add":
        action = {"action": "media_allowlist_add", "domains": metadata.get("domains") or []}
        optional = ("http_urls",)
    else:
        return None
    return {"type": "ui_action", **action, **{k: metadata[k] for k in optional if metadata.get(k)}}
