"""`Companion`: takes turns for the user and for plugins' pushes, one at a time."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from typing import NamedTuple, Self

from msgspec import structs

from nekohost.companion.display import Display
from nekohost.companion.events import ChatState, HistoryEvent, StateEvent
from nekohost.companion.feed import Feed
from nekohost.companion.inbox import Inbox
from nekohost.companion.memory import Memory
from nekohost.companion.messages import Message
from nekohost.companion.prompt import greeting
from nekohost.companion.settings import Settings, SettingsFile
from nekohost.companion.shown_cards import ShownCards
from nekohost.companion.tool_selector import ToolSelector
from nekohost.companion.transcript import Retry, Transcript
from nekohost.companion.turn import Turn
from nekohost.companion.user_message import UserMessage
from nekohost.companion.waiting_pushes import WaitingPushes
from nekohost.host import Host, Plugin
from nekohost.host.bus.pushes import Push
from nekohost.host.calls.callers import MODEL
from nekohost.models import Models, Reply, SavedModel
from nekohost.support.errors import Code, HostError
from nekohost.support.tasks import Tasks, cancel_all, in_background
from nekohost.tools.toolbox import Toolbox
from nekohost.wire.messages import Table
from nekohost.wire.rights import Right

logger = logging.getLogger(__name__)

GATHER_SECONDS = 0.2
"""Pushes that come in a burst get one reply."""
PAUSE_SECONDS = 2.0
"""The quiet after a turn, before plugins may set off another."""
MAX_QUEUED_MESSAGES = 16
_PUSH_SHARE = 0.15

NO_MODEL = (
    "No model is set. Choose one under Settings in the manager, or start nekohost with "
    "NEKOHOST_MODEL_URL, NEKOHOST_MODEL and NEKOHOST_MODEL_KEY."
)


class _UserTurn(NamedTuple):
    """The user's part of a turn."""

    message: UserMessage
    item_id: int
    failed_turn: int | None = None


class Companion:
    """Start it after the host has opened, and before its plugins start, so it misses no push."""

    def __init__(self, host: Host, models: Models) -> None:
        self.settings = SettingsFile(host.layout.companion, models.saved)
        self.feed = Feed(Transcript(host.layout.own / "chat.db"))
        self.inbox = Inbox(self.feed.transcript.file)
        self.cards = ShownCards(host, self.feed, self.inbox)
        self._host = host
        self._models = models
        self._memory = Memory(self.feed.transcript)
        self._display = Display(host, self.feed, self.inbox)
        self._pushes = WaitingPushes(host, self.feed.transcript.file, self._display.show_unanswered)
        self._toolbox = Toolbox(host, MODEL)
        self._selector = ToolSelector(self._toolbox)
        self._turn_lock = asyncio.Lock()
        self._queued = 0
        self._speaking: asyncio.Task[None] | None = None
        self._user_turns, self._greetings, self._watchers = Tasks(), Tasks(), Tasks()
        self._is_closing = False
        self._quiet_until = 0.0
        self._wake_up = asyncio.Event()
        self._divert: Callable[[Push], bool] | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        try:
            self.settings.check_readable()
            await self.settings.migrate()
        except HostError as error:
            logger.warning(error.message)
        self._apply_settings()
        self.inbox.load()
        self._pushes.load()
        try:
            async with in_background(self._answer_pushes()):
                signals = self._host.signals
                with (
                    self.cards.following(),
                    signals.pushed.connected(self._on_push),
                    signals.refused.connected(self._on_refusal),
                    self._models.saved.changed.connected(self._on_models_changed),
                ):
                    yield self
        finally:
            await self.stop_for_good()
            await cancel_all(self._watchers.copy())
            self._save()
            await self.feed.transcript.file.close()

    @contextmanager
    def diverted(self, take: Callable[[Push], bool]) -> Iterator[None]:
        """`take` sees each push first. One for which it returns True is not received."""
        self._divert = take
        try:
            yield
        finally:
            self._divert = None

    def state(self) -> ChatState:
        model, character = self.settings.model, self.settings.current.character
        title = model.title if model.is_complete else None
        return ChatState(character, title, busy=self._speaking is not None)

    async def say(self, text: str, images: Sequence[bytes] = ()) -> str:
        """Send the user's message, and return all that the character says in the turn.

        Raises `HostError`. The message is then still in the history, unless it was refused.
        """
        message = await UserMessage.checked(text, images, self.settings.model)
        try:
            return await (await self._begin(lambda: self._show(message), is_awaited=True))
        finally:
            await self.feed.transcript.file.synced()

    async def send(self, text: str, images: Sequence[bytes] = ()) -> None:
        """Like `say`, but it returns once the message is stored. The rest shows in the chat."""
        message = await UserMessage.checked(text, images, self.settings.model)
        await self._begin(lambda: self._show(message), is_awaited=False)
        await self.feed.transcript.file.synced()

    async def retry(self) -> None:
        """Send the message whose turn has just failed again, whole."""
        if self._turn_lock.locked():
            raise HostError(Code.CONFLICT, "A reply is already on its way.")

        def recall() -> _UserTurn:
            failed = self.feed.take_retry()
            message = UserMessage.from_item(failed.item_id, self.feed.transcript)
            return _UserTurn(message, failed.item_id, failed.turn)

        await self._begin(recall, is_awaited=False)

    async def stop(self) -> None:
        """End the turn in progress, and the tool that it is running. What was said is kept."""
        if self._speaking:
            await cancel_all([self._speaking])

    async def stop_for_good(self) -> None:
        """The host is stopping. Whoever waits for the model is told so."""
        self._is_closing = True
        await self.stop()
        await cancel_all(self._greetings.copy())
        async with self._turn_lock:
            pass  # Those before it in the queue have now left.

    async def clear(self) -> None:
        """Forget the whole conversation, wherever the host has kept any of it."""
        await self.stop()
        async with self._turn_lock:
            await cancel_all(self._watchers.copy())
            self._host.conversation.forget()
            self._pushes.forget_background()
            self.cards.clear()
            self._display.flush()
            self.inbox.dismiss(self.inbox.items)
            self._save()
            self._memory.clear()
            self.feed.events.emit(HistoryEvent([], has_earlier=False))
            await self.feed.transcript.file.synced()
            await self._host.calls.history.saved.chat_erased()

    async def configure(self, changes: Table) -> None:
        await self.settings.change(changes)
        self._apply_settings()

    async def test_connection(self, changes: Table) -> str:
        """Try settings without saving them, and return what the model says."""
        settings, model = self.settings.preview(changes)
        return await self.greet(model, settings)

    async def greet(self, model: SavedModel, settings: Settings) -> str:
        """Send what a turn would, but for the conversation, and return what the model says."""
        request = await greeting(settings, _complete(model), ToolSelector(self._toolbox))
        reply = Reply()
        asking = self._greetings.spawn(self._models.ask(model, request, reply))
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        self._check_open()
        asking.result()
        return reply.text.strip()[:200]

    def _check_open(self) -> None:
        if self._is_closing:
            raise HostError(Code.NOT_READY, "The host is stopping.")

    def _save(self) -> None:
        self._display.flush()
        self.cards.save()
        self._pushes.save()
        self.inbox.save()

    def _apply_settings(self) -> None:
        settings = self.settings.current
        self._host.conversation.set_names(user=settings.user, character=settings.character)
        self._pushes.reset_pacing()
        self._wake_up.set()
        self._emit_state()

    def _on_models_changed(self, _: None) -> None:
        self._memory.allow_older_turns()
        self._wake_up.set()
        self._emit_state()

    def _emit_state(self) -> None:
        self.feed.events.emit(StateEvent(*structs.astuple(self.state())))

    def _show(self, message: UserMessage) -> _UserTurn:
        item = message.to_item(self.feed.transcript)
        self.feed.add(item)
        if message.text:
            self._host.conversation.user_said(message.text)
        return _UserTurn(message, item.id)

    async def _begin(
        self, prepare: Callable[[], _UserTurn], *, is_awaited: bool
    ) -> asyncio.Task[str]:
        """Wait for the user's turn, and start it. The task holds the lock until it ends."""
        if self._queued >= MAX_QUEUED_MESSAGES:
            raise HostError(Code.BUSY, f"{MAX_QUEUED_MESSAGES} messages are waiting for a reply.")
        with ExitStack() as held:
            self._queued += 1
            held.callback(self._leave_queue)
            await self._turn_lock.acquire()
            held.callback(self._turn_lock.release)
            self._check_open()
            turn = self._user_turns.spawn(self._take_turn(prepare(), is_awaited=is_awaited))
            release = held.pop_all().close
        turn.add_done_callback(lambda _: release())
        return turn

    def _leave_queue(self) -> None:
        self._queued -= 1

    def _on_push(self, push: Push) -> None:
        if not (self._divert and self._divert(push)):
            self.receive(push)

    def receive(self, push: Push) -> None:
        """Show a push, and have the model answer or read it."""
        self._display.on_push(push)
        if not self.settings.model.is_complete:
            self._display.show_unanswered(push)
        elif push.message.ai_behavior != "blind":
            self._pushes.add(push)
            if push.message.ai_behavior == "respond":
                self._wake_up.set()

    def _on_refusal(self, refusal: tuple[Plugin, Right]) -> None:
        plugin, right = refusal
        if right not in plugin.rights.denied:
            self.inbox.add("refusal", str(right), plugin.id)

    async def _answer_pushes(self) -> None:
        delay = math.inf
        while not self._is_closing:
            delay = min(delay, self._pushes.seconds_until_expiry())
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):  # On 3.11, `wait_for` can swallow a cancel.
                    await self._wake_up.wait()
            await asyncio.sleep(GATHER_SECONDS)
            async with self._turn_lock:
                self._wake_up.clear()
                has_model = self.settings.model.is_complete
                per_hour = self.settings.current.unprompted_per_hour if has_model else 0
                due = self._pushes.seconds_until_due(per_hour)
                delay = max(due, self._quiet_until - time.monotonic())
                if delay == 0 and not self._is_closing:
                    self._pushes.charge(per_hour)
                    await self._take_turn(None, is_awaited=False)

    async def _take_turn(self, user: _UserTurn | None, *, is_awaited: bool) -> str:
        """The turn is a task of its own, so that `stop` cancels it and not its caller.

        If nobody awaits it, its words go to the inbox, and its failure is only shown in the chat.
        """
        spoken: list[str] = []
        speaking = self._speaking = asyncio.create_task(self._converse(user, spoken))
        self._emit_state()
        try:
            await asyncio.wait([speaking])
            if speaking.cancelled():
                self._check_open()
            else:
                speaking.result()
        except asyncio.CancelledError:
            await self.stop()
            raise
        except HostError as error:
            if is_awaited:
                raise
            if user is None:
                logger.warning("A push got no reply. %s", error.message)
        finally:
            self._speaking, self._quiet_until = None, time.monotonic() + PAUSE_SECONDS
            self._emit_state()
            if spoken and not is_awaited:
                self.inbox.add("speech", "\n\n".join(spoken), self.settings.current.character)
        return "\n\n".join(spoken)

    async def _converse(self, user: _UserTurn | None, spoken: list[str]) -> None:
        """A failure is shown in the chat, and raised as `HostError`."""
        retry, has_answered = None, False
        try:
            opening = self._reopened(user)
            retry = Retry(user.item_id, self._memory.next_number) if user else None
            self._check_open()
            self.settings.check_readable()
            model = _complete(self.settings.model)
            if opening := opening or await self._opening(user, model):
                with self._memory.turn(opening, vision=model.vision):
                    await self._run(self._new_turn(model, user, spoken, retry))
            has_answered = bool(spoken)
        except asyncio.CancelledError:
            if self._is_closing and retry:
                self.feed.notice("HOST_STOPPED", "The host stopped before the reply ended.", retry)
            raise
        except HostError as error:
            self.feed.notice(error.code, error.message, retry, error.phrase)
            raise
        except Exception as error:  # Plugins' data and the provider's both pass through a turn.
            logger.exception("A turn failed.")
            failure = f"The turn failed with {type(error).__name__}. The host's log has more."
            self.feed.notice(Code.INTERNAL, failure, retry)
            raise HostError(Code.INTERNAL, failure) from error
        finally:
            self._pushes.settle(were_answered=has_answered)

    def _new_turn(
        self, model: SavedModel, user: _UserTurn | None, spoken: list[str], retry: Retry | None
    ) -> Turn:
        return Turn(
            self._host,
            self._models,
            model,
            self.settings.current,
            self._toolbox,
            self._selector,
            self.feed,
            self._watchers,
            self._memory,
            user_text=user.message.words if user else None,
            pushers=frozenset() if user else self._pushes.pushers,
            spoken=spoken,
            retry=retry,
        )

    async def _run(self, turn: Turn) -> None:
        """A smaller context that the turn has found is saved, unless the user was quicker."""
        model = turn.model
        try:
            await turn.run()
        finally:
            if turn.accepted_context < model.context_tokens and self.settings.model == model:
                await self.settings.change({"context_tokens": turn.accepted_context})

    def _reopened(self, user: _UserTurn | None) -> list[Message]:
        if user is None or user.failed_turn is None or not self.settings.model.is_complete:
            return []
        message = user.message.for_model(vision=self.settings.model.vision)
        return self._memory.take_back(user.failed_turn, message)

    async def _opening(self, user: _UserTurn | None, model: SavedModel) -> list[Message]:
        budget = int(model.context_tokens * _PUSH_SHARE)
        pushed = await self._pushes.take(budget, vision=model.vision)
        if pushed and user is None:
            self._host.conversation.add_turn("proactive_instruction", pushed.text)
        message = user.message.for_model(vision=model.vision) if user else None
        return [each for each in (pushed, message) if each]


def _complete(model: SavedModel) -> SavedModel:
    if not model.is_complete:
        raise HostError(Code.MODEL_NOT_SET, NO_MODEL)
    return model
