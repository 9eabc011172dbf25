"""`Bridge`: which N.E.K.O is connected, and whether pushes are kept for it."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from typing import Any, Literal, Self, cast, get_args

from msgspec import Struct

from nekohost.bridge import messages
from nekohost.bridge.calls import BridgeCalls, PendingCall
from nekohost.bridge.offers import Offers
from nekohost.bridge.outbox import Outbox
from nekohost.bridge.outbox_files import Instance, OutboxFiles
from nekohost.bridge.protocol import (
    PLUGIN_ID,
    PROTOCOL,
    BridgeCall,
    BridgeNews,
    ConversationNews,
    Poll,
    SpokenTurn,
)
from nekohost.host import Host
from nekohost.host.bus.pushes import Push
from nekohost.host.calls.callers import Token
from nekohost.host.services.cards import Card
from nekohost.host.services.conversation import FrameSource
from nekohost.host.services.locale import is_locale
from nekohost.support.errors import Code, HostError
from nekohost.support.tasks import in_background, run_to_end
from nekohost.wire.messages import Names, Progress

POLL_SECONDS = 15.0
BETWEEN_POLLS_SECONDS = 15.0
"""How long a plugin that is acting on its news still counts as connected."""
HOLD_SECONDS = 600.0
"""How long pushes wait for an N.E.K.O that has gone, before the companion gets them."""
MAX_NAME_CHARACTERS = 256
SAVE_PAUSE_SECONDS = 1.0
"""Between two snapshots. A power cut can lose the pushes that came since the last."""


class BridgeStatus(Struct):
    state: Literal["connected", "waiting", "off"]
    token: str | None
    missing: list[str]
    offers: int
    held: int
    """The pushes and cards that N.E.K.O has yet to get."""


class Bridge:
    """One N.E.K.O is served at a time, so that no push is given twice. Others stand by."""

    def __init__(self, host: Host, give_back: Callable[[Push], object]) -> None:
        """`give_back` gets the pushes that `take` took, and that N.E.K.O did not come for."""
        self._host = host
        self._files = OutboxFiles(host.layout.own / "bridge")
        self._appending: asyncio.Handle | None = None
        self._offers = Offers(host)
        self._outbox = Outbox(give_back)
        self._calls = BridgeCalls(host, self._offers, self._tell_character, self._on_progress)
        self._peer: Instance | None = None
        self._installation = ""
        self._poll: Poll | None = None
        """The one that is open. An earlier one that is still open is answered and ignored."""
        self._heard_at = time.monotonic()
        self._progress: dict[str, Progress] = {}
        self._turns_heard: deque[SpokenTurn] = deque(maxlen=1000)
        self._news, self._unsaved = asyncio.Event(), asyncio.Event()

    @asynccontextmanager
    async def running(self, tokens: Collection[Token]) -> AsyncIterator[Self]:
        """`tokens` are those that have not been revoked."""
        self._peer, held = self._files.load()
        self._outbox.restore(held)
        if self._peer:
            self._host.conversation.borrow_names(self._peer.names)
        if self._peer and self._peer.token and self._peer.token not in tokens:
            self._disconnect()
        signals = self._host.signals
        try:
            async with in_background(self._keep_saved()):
                with (
                    signals.plugin_changed.connected(self._wake_poll),
                    signals.plugin_removed.connected(self._wake_poll),
                    signals.approval_changed.connected(self._calls.on_approval),
                    self._host.services.cards.changed.connected(self._on_card),
                ):
                    yield self
        finally:
            await self._calls.close()
            await self._save()

    def status(self) -> BridgeStatus:
        if (peer := self._peer) is None:
            return BridgeStatus("off", None, [], 0, 0)
        return BridgeStatus(
            "connected" if self._is_connected else "waiting",
            peer.token.name if peer.token else None,
            peer.missing,
            len(self._offers.current(has_tools=self._has("tools"))[1]),
            len(self._outbox.held),
        )

    def take(self, push: Push) -> bool:
        """Send a push to N.E.K.O. Returns False if the companion should have it, or have it too."""
        if self._peer is None or push.plugin_id == PLUGIN_ID:
            return False
        message, has_parts = push.message, self._has("push_parts")
        is_music = message.message_type.startswith("music_")
        is_taken = has_parts or is_music or (message.ai_behavior == "respond" and bool(push.text))
        sent = messages.sent_push(push, self._host, has_parts=has_parts)
        self._outbox.add_push(sent, push if is_taken else None)
        self._changed()
        return is_taken

    def on_revoked(self, token: Token) -> None:
        if self._peer and self._peer.token == token:
            self._disconnect()

    # The plugin's requests

    def admit(self, poll: Poll, token: Token | None) -> None:
        """Call it before `news`. Raises `HostError`."""
        if poll.protocol != PROTOCOL:
            remedy = "Build a new one with `nekohost bridge --output FILE`, and install it."
            raise HostError(Code.VALIDATION_ERROR, f"This package is of another nekohost. {remedy}")
        if (own := self._host.plugins.get(PLUGIN_ID)) and own.link.pid == poll.pid:
            message = "This package belongs in N.E.K.O, and not in the nekohost that built it."
            raise HostError(Code.VALIDATION_ERROR, message)
        if poll.installation != self._installation and self._is_connected:
            message = "Another N.E.K.O is connected to nekohost. This one takes over when it goes."
            raise HostError(Code.CONFLICT, message)
        self._installation, self._poll, self._heard_at = poll.installation, poll, time.monotonic()
        peer = self._peer
        if peer is None or (peer.token, peer.missing) != (token, poll.missing):
            self._peer = Instance(token, poll.missing)
            self._save_soon()
        if self._outbox.confirm(poll.delivered):
            self._save_soon()
        self._news.set()

    async def news(self, poll: Poll) -> BridgeNews:
        """Wait until there is some, or a while. A cancel means that the plugin has hung up."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    while self._poll is poll and not self._has_news(poll):
                        self._news.clear()
                        await self._news.wait()
        except asyncio.CancelledError:
            if self._poll is poll:
                self._installation, self._poll, self._heard_at = "", None, time.monotonic()
            raise
        if self._poll is not poll:
            return BridgeNews(poll.revision, None, [], {}, wants_frames=False)
        self._poll, self._heard_at = None, time.monotonic()
        revision, offers = self._offers.current(has_tools=self._has("tools"))
        progress, self._progress = self._progress, {}
        host = self._host
        return BridgeNews(
            revision,
            None if revision == poll.revision else offers,
            self._outbox.batch(),
            progress,
            any(each.is_up and host.access.may_read_store(each, "frames") for each in host.plugins),
        )

    def call(self, request: BridgeCall, token: Token | None) -> PendingCall:
        peer, character = self._peer, request.context.lanlan_name
        if peer and character and character != peer.names.character:
            self._note_names(peer, Names(character=character, locale=""))
        return self._calls.begin(request, token, has_tools=self._has("tools"))

    def hear(self, news: ConversationNews, token: Token | None) -> None:
        """A turn may come twice, if the answer to the first request was lost."""
        if self._peer is None or self._peer.token != token:
            raise HostError(Code.CONFLICT, "This N.E.K.O is not the one that is connected.")
        self._note_names(self._peer, news.names)
        conversation = self._host.conversation
        for turn in news.turns:
            if turn in self._turns_heard:
                continue
            self._turns_heard.append(turn)
            details: dict[str, Any] = {"conversation_id": turn.conversation_id}
            details["at"] = min(turn.at, time.time())
            if turn.type == "user_message":
                conversation.user_said(turn.text, is_voice=turn.is_voice, **details)
            else:
                conversation.add_turn(turn.type, turn.text, **details)
        for frame in news.frames:
            source = frame.source if frame.source in get_args(FrameSource) else "unknown"
            conversation.frame_sent(frame.image, frame.mime, source=cast(FrameSource, source))

    @property
    def _is_connected(self) -> bool:
        allowed = BETWEEN_POLLS_SECONDS + (POLL_SECONDS if self._poll else 0)
        return bool(self._installation) and time.monotonic() - self._heard_at < allowed

    def _has(self, feature: str) -> bool:
        return self._peer is not None and feature not in self._peer.missing

    def _has_news(self, poll: Poll) -> bool:
        if self._outbox.held or self._progress:
            return True
        return self._offers.current(has_tools=self._has("tools"))[0] != poll.revision

    def _note_names(self, peer: Instance, told: Names) -> None:
        """What is not told stays as it was."""
        names = Names(
            told.user[:MAX_NAME_CHARACTERS] or peer.names.user,
            told.character[:MAX_NAME_CHARACTERS] or peer.names.character,
            told.locale if is_locale(told.locale) else peer.names.locale,
        )
        if names != peer.names:
            peer.names = names
            self._host.conversation.borrow_names(names)
            self._changed()

    def _wake_poll(self, _: object) -> None:
        self._news.set()

    def _changed(self) -> None:
        self._save_soon()
        self._news.set()

    def _tell_character(self, plugin_id: str, text: str) -> None:
        if self._peer:
            self._outbox.add_push(messages.notice(plugin_id, text), None)
            self._changed()

    def _on_progress(self, run_id: str, progress: Progress) -> None:
        if self._is_connected:
            self._progress[run_id] = progress
            self._news.set()

    def _on_card(self, card: Card) -> None:
        if self._has("cards") and card.plugin_id != PLUGIN_ID:
            self._outbox.add_card(messages.sent_card(card, self._host))
            self._changed()

    def _disconnect(self) -> None:
        self._peer, self._installation, self._poll = None, "", None
        self._host.conversation.borrow_names(None)
        self._outbox.give_all_back()
        self._changed()

    async def _keep_saved(self) -> None:
        """Also disconnects an N.E.K.O that has been away too long."""
        while True:
            left = self._heard_at + HOLD_SECONDS - time.monotonic()
            if self._peer and left <= 0 and not self._is_connected:
                self._disconnect()
            with suppress(TimeoutError):
                async with asyncio.timeout(max(left, SAVE_PAUSE_SECONDS) if self._peer else None):
                    await self._unsaved.wait()
                await run_to_end(self._save())
                await asyncio.sleep(SAVE_PAUSE_SECONDS)

    def _save_soon(self) -> None:
        """A burst shares one write. That comes before the reply to a call that has pushed."""
        self._appending = self._appending or asyncio.get_running_loop().call_soon(self._append)
        self._unsaved.set()

    def _append(self) -> None:
        if self._appending:
            self._appending = None
            self._files.append(self._peer, self._outbox.take_changed(), len(self._outbox.held))

    async def _save(self) -> None:
        if self._unsaved.is_set():
            self._unsaved.clear()
            self._append()
            await self._files.replace(self._peer, list(self._outbox.held))
