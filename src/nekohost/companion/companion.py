"""`Companion`: takes turns for the user and for plugins' pushes, one at a time."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Self

from msgspec import structs

from nekohost.companion.display import Display
from nekohost.companion.events import ChatState, HistoryEvent, StateEvent
from nekohost.companion.feed import Feed
from nekohost.companion.inbox import Inbox
from nekohost.companion.memory import Memory
from nekohost.companion.messages import Message, count_tokens
from nekohost.companion.offer import Offer
from nekohost.companion.settings import Settings, SettingsFile
from nekohost.companion.transcript import Item, Part, Transcript, text_part
from nekohost.companion.turn import Turn
from nekohost.host import Host
from nekohost.host.bus.pushes import Push
from nekohost.host.calls.callers import MODEL
from nekohost.support.errors import Code, HostError
from nekohost.support.tasks import cancel_all, in_background
from nekohost.tools.pictures import MAX_PICTURES, UNREADABLE, Picture, fit, why_unreadable
from nekohost.tools.toolbox import Toolbox
from nekohost.wire.messages import Table

if TYPE_CHECKING:
    from nekohost.companion.model import Model

logger = logging.getLogger(__name__)

GATHER_SECONDS = 0.2
"""Pushes that come in a burst get one reply."""
PAUSE_SECONDS = 2.0
"""The quiet after a turn, before plugins may set off another."""
MAX_QUEUED_MESSAGES = 16
_MESSAGE_SHARE, _PUSH_SHARE = 0.3, 0.15

NO_MODEL = (
    "No model is set. Choose one under Settings in the manager, or start nekohost with "
    "NEKOHOST_MODEL_URL, NEKOHOST_MODEL and NEKOHOST_MODEL_KEY."
)


class Companion:
    """Start it after the host has opened, and before its plugins start, so it misses no push."""

    def __init__(self, host: Host) -> None:
        self.settings = SettingsFile(host.layout.own / "companion.json")
        self.feed = Feed(Transcript(host.layout.own / "chat.db"))
        self._host = host
        self._memory = Memory(self.feed.transcript)
        self._display = Display(host, self.feed)
        self._inbox = Inbox(host, self._display.show_unanswered)
        self._toolbox = Toolbox(host, MODEL)
        self._offer = Offer(self._toolbox)
        self._turn_lock = asyncio.Lock()
        self._queued = 0
        self._speaking: asyncio.Task[None] | None = None
        self._quiet_until = 0.0
        self._news = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        if self.settings.problem:
            logger.warning(self.settings.problem.message)
        self._apply_settings()
        try:
            async with in_background(self._answer_pushes()):
                with self._host.signals.pushed.connected(self._on_push):
                    yield self
        finally:
            await self.stop()
            await self.feed.transcript.file.close()

    def state(self) -> ChatState:
        settings = self.settings.current
        model = settings.model if settings.has_model else None
        return ChatState(settings.character, model, busy=self._speaking is not None)

    async def say(self, text: str, images: Sequence[bytes] = ()) -> str:
        """Send the user's message, and return all that the character says in the turn.

        Raises `HostError`. The message is then still in the history, unless it was refused.
        """
        pictures = await self._checked(text, images)
        self._queued += 1
        try:
            async with self._turn_lock:
                self._show_user(text, pictures)
                message = Message("user", text or "(an image)", pictures=pictures)
                return await self._take_turn(message)
        finally:
            self._queued -= 1
            await self.feed.transcript.file.synced()

    async def stop(self) -> None:
        """End the turn in progress, and the tool that it is running. What was said is kept."""
        if self._speaking:
            await cancel_all([self._speaking])

    async def clear(self) -> None:
        """Forget the whole conversation."""
        await self.stop()
        async with self._turn_lock:
            self._memory.clear()
            self.feed.events.emit(HistoryEvent([], has_earlier=False))
            await self.feed.transcript.file.synced()

    async def configure(self, changes: Table) -> None:
        await self.settings.change(changes)
        self._apply_settings()

    async def test_connection(self, changes: Table) -> str:
        """Try settings without saving them, and return what the model says."""
        settings = _with_model(self.settings.preview(changes))
        async with aclosing(await _connect(settings)) as model:
            return await model.greet()

    def _apply_settings(self) -> None:
        settings = self.settings.current
        self._host.conversation.set_names(user=settings.user, character=settings.character)
        self._inbox.reset_pacing()
        self._news.set()
        self._announce()

    def _announce(self) -> None:
        self.feed.events.emit(StateEvent(*structs.astuple(self.state())))

    async def _checked(self, text: str, images: Sequence[bytes]) -> list[Picture]:
        settings = self.settings.current
        limit = int(settings.context_tokens * _MESSAGE_SHARE)
        if not (text.strip() or images):
            raise HostError(Code.VALIDATION_ERROR, "The message is empty.")
        if count_tokens(text) > limit:
            size = f"The message is about {count_tokens(text):,} tokens, and {limit:,} fit."
            raise HostError(Code.TOO_LARGE, f"{size} Shorten it, or raise the context in Settings.")
        if len(images) > MAX_PICTURES:
            raise HostError(Code.TOO_LARGE, f"A message may have at most {MAX_PICTURES} images.")
        if images and not settings.vision:
            raise HostError(Code.VALIDATION_ERROR, "Images are turned off in Settings.")
        try:
            pictures = [await asyncio.to_thread(fit, image, "user") for image in images]
        except UNREADABLE as error:
            message = f"An attachment cannot be used. {why_unreadable(error)}"
            raise HostError(Code.VALIDATION_ERROR, message) from error
        if self._queued >= MAX_QUEUED_MESSAGES:
            raise HostError(Code.BUSY, f"{MAX_QUEUED_MESSAGES} messages are waiting for a reply.")
        return pictures

    def _show_user(self, text: str, pictures: list[Picture]) -> None:
        transcript = self.feed.transcript
        urls = [transcript.add_media(each.data, each.mime, is_pushed=False) for each in pictures]
        parts: list[Part] = [{"type": "image", "url": url} for url in urls]
        self.feed.add(Item("user", [*parts, text_part(text)] if text else parts))
        if text:
            self._host.conversation.user_said(text)

    def _on_push(self, push: Push) -> None:
        self._display.on_push(push)
        if not self.settings.current.has_model:
            self._display.show_unanswered(push)
        elif push.message.ai_behavior != "blind":
            self._inbox.add(push)
            if push.message.ai_behavior == "respond":
                self._news.set()

    async def _answer_pushes(self) -> None:
        delay = math.inf
        while True:
            delay = min(delay, self._inbox.seconds_until_expiry())
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):  # On 3.11, `wait_for` can swallow a cancel.
                    await self._news.wait()
            await asyncio.sleep(GATHER_SECONDS)
            async with self._turn_lock:
                self._news.clear()
                settings = self.settings.current
                per_hour = settings.unprompted_per_hour if settings.has_model else 0
                due = self._inbox.seconds_until_due(per_hour)
                delay = max(due, self._quiet_until - time.monotonic())
                if delay == 0:
                    self._inbox.charge(per_hour)
                    try:
                        await self._take_turn(None)
                    except HostError as error:
                        logger.warning("A push got no reply. %s", error.message)

    async def _take_turn(self, message: Message | None) -> str:
        """The turn is a task of its own, so that `stop` cancels it and not its caller."""
        spoken: list[str] = []
        speaking = self._speaking = asyncio.create_task(self._converse(message, spoken))
        self._announce()
        try:
            await asyncio.wait([speaking])
            if not speaking.cancelled():
                speaking.result()
        except asyncio.CancelledError:
            await self.stop()
            raise
        except HostError as error:
            self.feed.notice(error.message)
            raise
        except Exception as error:  # Plugins' data and the provider's both pass through a turn.
            logger.exception("A turn failed.")
            failure = f"The turn failed with {type(error).__name__}. The host's log has more."
            self.feed.notice(failure)
            raise HostError(Code.INTERNAL, failure) from error
        finally:
            self._speaking, self._quiet_until = None, time.monotonic() + PAUSE_SECONDS
            self._announce()
        return "\n\n".join(spoken)

    async def _converse(self, message: Message | None, spoken: list[str]) -> None:
        if self.settings.problem:
            raise self.settings.problem
        settings = _with_model(self.settings.current)
        budget = int(settings.context_tokens * _PUSH_SHARE)
        pushes, pushed = await self._inbox.take(budget, vision=settings.vision)
        if pushed and message is None:
            self._host.conversation.add_turn("proactive_instruction", pushed.text)
        if not (opening := [each for each in (pushed, message) if each]):
            return
        try:
            with self._memory.turn(opening, vision=settings.vision):
                tools, text = (self._toolbox, self._offer), message.text if message else None
                turn = Turn(self._host, settings, *tools, self.feed, self._memory, text, spoken)
                async with aclosing(await _connect(settings)) as model:
                    await turn.run(model)
        except Exception:
            for push in () if spoken else pushes:
                self._display.show_unanswered(push)
            raise


def _with_model(settings: Settings) -> Settings:
    if not settings.has_model:
        raise HostError(Code.MODEL_NOT_SET, NO_MODEL)
    return settings


async def _connect(settings: Settings) -> "Model":
    def load() -> "Model":
        from nekohost.companion.model import Model

        return Model(settings)

    return await asyncio.to_thread(load)
