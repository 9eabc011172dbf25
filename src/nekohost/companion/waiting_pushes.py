"""Pushes that wait for the model, and how often they may make the character speak."""

import asyncio
import base64
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from nekohost.companion.history_file import HistoryFile
from nekohost.companion.messages import Message, shorten
from nekohost.companion.saved_push import decode_push, encode_push
from nekohost.companion.saved_rows import SavedRows
from nekohost.host import Host
from nekohost.host.bus.pushes import Push, fill_names
from nekohost.support.tokens import count_tokens
from nekohost.tools.pictures import MAX_PICTURES, UNREADABLE, Picture, fit, why_unreadable
from nekohost.wire.limits import MAX_IMAGE_BYTES

RESPOND_SECONDS = 90
MAX_WAITING_PER_PLUGIN = 32
MAX_READ_IMAGES = 3
BURST = 5
"""How many replies a quiet plugin may set off in a row, before its hourly rate applies."""


@dataclass(eq=False)
class Cue:
    """A push that waits for the model."""

    push: Push
    images: list[bytes]
    expires: float
    has_own_lifetime: bool
    """Its plugin then expects that it may go unheard."""

    @property
    def wants_reply(self) -> bool:
        return self.push.message.ai_behavior == "respond"

    @property
    def topic(self) -> tuple[str, str]:
        """Each plugin has its own keys, so none can replace another's push."""
        return self.push.plugin_id, self.push.message.coalesce_key


class WaitingPushes:
    """Whatever it has to drop is noted in the log of the plugin that pushed it."""

    def __init__(self, host: Host, file: HistoryFile, on_missed: Callable[[Push], object]) -> None:
        """`on_missed` gets each push that waited in vain for a reply, unless the lifetime that
        its plugin gave it is over.
        """
        self._host = host
        self._on_missed = on_missed
        self._warn = host.plugins.warn
        self._waiting: list[Cue] = []
        self._in_turn: list[Cue] = []
        self._rows = SavedRows(file, "waiting_pushes", self._by_id, self._encode)
        self._refilled_at: dict[str, float] = {}
        """When each plugin will have its whole burst back."""
        self._paid_for: set[Cue] = set()
        self._overflow: Counter[str] = Counter()

    def load(self) -> None:
        """Of those that the last run left, background waits on and the rest are missed."""
        for push in filter(None, map(decode_push, self._rows.load())):
            if push.message.ai_behavior == "respond":
                self._on_missed(push)
            else:
                self.add(push)
        self._rows.save_soon()

    def save(self) -> None:
        self._rows.save()

    def add(self, push: Push) -> None:
        message = push.message
        lifetime = message.metadata.get("expires_in_s", 0)
        has_own_lifetime = isinstance(lifetime, int | float) and lifetime > 0
        if not has_own_lifetime:
            lifetime = RESPOND_SECONDS if message.ai_behavior == "respond" else math.inf
        cue = Cue(push, self._images_of(push), time.monotonic() + lifetime, has_own_lifetime)
        if not (push.text.strip() or cue.images):
            return
        if message.coalesce_key:
            self._waiting = [each for each in self._waiting if each.topic != cue.topic]
        self._waiting.append(cue)
        own = [each for each in self._waiting if each.push.plugin_id == push.plugin_id]
        if len(own) > MAX_WAITING_PER_PLUGIN:
            self._waiting.remove(min(own, key=lambda c: (c.wants_reply, c.push.message.priority)))
            self._overflow[push.plugin_id] += 1
        if cue.images and not cue.wants_reply:
            self._forget_old_images()
        self._rows.save_soon()

    def forget_background(self) -> None:
        self._waiting = [cue for cue in self._waiting if cue.wants_reply]

    def seconds_until_due(self, per_hour: int) -> float:
        """When a waiting push may next set off a reply. Infinite if none is waiting to."""
        self._drop_expired()
        asking = {cue.push.plugin_id for cue in self._waiting if cue.wants_reply and per_hour}
        return min((self._delay(plugin_id, per_hour) for plugin_id in asking), default=math.inf)

    def seconds_until_expiry(self) -> float:
        return min((cue.expires for cue in self._waiting), default=math.inf) - time.monotonic()

    def charge(self, per_hour: int) -> None:
        """Count a reply against the plugins that are due one."""
        asking = [cue for cue in self._waiting if cue.wants_reply]
        self._paid_for = {cue for cue in asking if self._delay(cue.push.plugin_id, per_hour) == 0}
        for plugin_id in {cue.push.plugin_id for cue in self._paid_for}:
            refilled_at = max(self._refilled_at.get(plugin_id, 0), time.monotonic())
            self._refilled_at[plugin_id] = refilled_at + 3600 / per_hour

    def reset_pacing(self) -> None:
        self._refilled_at.clear()

    async def take(self, tokens: int, *, vision: bool) -> Message | None:
        """As many of the waiting pushes as fit, by priority and arrival. `settle` must follow."""
        self._drop_expired()
        ranked = sorted(self._waiting, key=lambda c: (not c.wants_reply, -c.push.message.priority))
        lines: dict[Cue, str] = {}
        room, image_room = tokens, MAX_PICTURES
        # Those who paid for the turn come first, or a paced plugin could fill it.
        for cue in sorted(ranked, key=lambda cue: cue not in self._paid_for):
            line = self._line(cue, tokens)
            room, image_room = room - count_tokens(line), image_room - len(cue.images)
            if lines and min(room, image_room) < 0:
                break
            lines[cue] = line
        self._paid_for.clear()
        if not (taken := [cue for cue in ranked if cue in lines]):
            return None
        images = [(cue.push.plugin_id, image) for cue in taken for image in cue.images if vision]
        pictures = [await self._fit(plugin_id, image) for plugin_id, image in images]
        text = "\n\n".join(lines[cue] for cue in taken)
        self._waiting = [cue for cue in self._waiting if cue not in lines]
        self._in_turn = taken
        return Message("user", text, pictures=list(filter(None, pictures)))

    @property
    def pushers(self) -> frozenset[str]:
        """The plugins whose pushes the present turn has taken."""
        return frozenset(cue.push.plugin_id for cue in self._in_turn)

    def settle(self, *, were_answered: bool) -> None:
        """The turn that took some has ended."""
        taken, self._in_turn = self._in_turn, []
        for cue in taken:
            if cue.wants_reply and not were_answered:
                self._on_missed(cue.push)
        self._rows.save_soon()

    def _by_id(self) -> dict[str, Cue]:
        return {cue.push.id: cue for cue in (*self._in_turn, *self._waiting)}

    def _encode(self, cue: Cue) -> bytes:
        lifetime = cue.expires - time.monotonic() if cue.has_own_lifetime else math.inf
        return encode_push(cue.push, lifetime, self._host.media)

    def _line(self, cue: Cue, tokens: int) -> str:
        text = fill_names(cue.push.text, self._host.conversation.names) or "(an image)"
        label = "Event" if cue.wants_reply else "Background"
        return f"[{label} from plugin {cue.push.plugin_id}]\n{shorten(text, tokens)}"

    def _delay(self, plugin_id: str, per_hour: int) -> float:
        slack = (min(BURST, per_hour) - 1) * 3600 / per_hour
        return max(0, self._refilled_at.get(plugin_id, 0) - slack - time.monotonic())

    def _drop_expired(self) -> None:
        now = time.monotonic()
        expired = [cue for cue in self._waiting if cue.expires <= now]
        self._waiting = [cue for cue in self._waiting if cue.expires > now]
        for cue in expired:
            self._rows.save_soon()
            if not cue.has_own_lifetime:
                self._on_missed(cue.push)
        for plugin_id, count in Counter(cue.push.plugin_id for cue in expired).items():
            self._warn(plugin_id, f"{count} of its pushes expired before the model could be asked.")
        for plugin_id, count in self._overflow.items():
            limit = f"at most {MAX_WAITING_PER_PLUGIN} wait for it. Give them a coalesce_key"
            self._warn(plugin_id, f"{count} of its pushes never reached the model: {limit}.")
        self._overflow.clear()

    def _forget_old_images(self) -> None:
        room = MAX_READ_IMAGES
        for cue in reversed(self._waiting):
            if not cue.wants_reply:
                cue.images = cue.images[-room:] if room else []
                room -= len(cue.images)
        self._waiting = [cue for cue in self._waiting if cue.images or cue.push.text.strip()]

    def _images_of(self, push: Push) -> list[bytes]:
        images: list[bytes] = []
        for part in push.message.parts:
            if part.get("type") != "image":
                continue
            image = bytes_of(part, self._host)
            if image is None:
                advice = "Send its bytes, or a part from ctx.images.upload."
                self._warn(push.plugin_id, f"An image at a URL is not sent to the model. {advice}")
            elif len(images) < MAX_PICTURES and sum(map(len, [*images, image])) <= MAX_IMAGE_BYTES:
                images.append(image)
            else:
                limit = f"{MAX_PICTURES} images and {MAX_IMAGE_BYTES:,} bytes"
                self._warn(push.plugin_id, f"The model gets at most {limit} of a push.")
                break
        return images

    async def _fit(self, plugin_id: str, image: bytes) -> Picture | None:
        try:
            return await asyncio.to_thread(fit, image, "plugin", plugin_id=plugin_id)
        except UNREADABLE as error:
            self._warn(plugin_id, f"An image is not sent to the model. {why_unreadable(error)}")
            return None


def bytes_of(part: dict[str, object], host: Host) -> bytes | None:
    """The content of a part that is inline, or was uploaded to this host. Nothing is fetched."""
    try:
        return base64.b64decode(str(part["binary_base64"]))
    except (KeyError, ValueError):
        return host.media.at(str(part.get("url")))
