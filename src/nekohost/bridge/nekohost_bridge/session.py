"""Staying connected to nekohost, and saying what is wrong when that fails."""

import asyncio
import hashlib
import json
import os
import socket
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .client import Client, RequestError
from .conversation import Conversation
from .deliveries import BusyError, Deliveries
from .entries import Entries, Table
from .features import WITHOUT, missing_features

PROTOCOL = 1
SILENCE_SECONDS = 30
"""nekohost answers a poll within 15 s."""
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 2.0
UNPAIRED_PAUSE_SECONDS = 10
"""Any quicker, and nekohost would take the tries for guessing."""

_PAIR_AGAIN = "Build a new package with `nekohost bridge --output FILE`, and install it."
_REVOKED = "nekohost does not accept this package's token. It may have been revoked."
_MOVED = "Start it, or set `url` under [nekohost] in this plugin's config if it has moved."


class Session:
    """It has a thread and a loop of its own, since N.E.K.O ends the loop of `startup`."""

    def __init__(self, plugin: Any) -> None:
        self.status: Table = {}
        self._plugin = plugin
        self._id = hashlib.sha256(ascii((socket.gethostname(), __file__)).encode()).hexdigest()
        self._missing = missing_features(plugin)
        self.conversation = Conversation(plugin, self._post, self._missing)
        self.deliveries = Deliveries(plugin, self._missing)
        self.entries = Entries(plugin, self._post, self.conversation.set_character)
        self._configured_url = ""
        self._client: Client | None = None

    def configure(self, config: Mapping[str, Any]) -> None:
        settings = config.get("nekohost", {})
        url, delay = str(settings.get("url") or "").strip(), settings.get("start_delay")
        self.deliveries.start_delay = delay if isinstance(delay, int | float) else 0
        if url != self._configured_url and self._client:
            self._client.hang_up()
        self._configured_url = url

    def start(self) -> None:
        self.deliveries.load()
        self._report("connecting", "Connecting to nekohost.")
        self._loop, self._stopping = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="nekohost bridge", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join(1)

    async def _post(self, route: str, body: object) -> Any:
        if self._client is None:
            raise RequestError("UNREACHABLE", self.status["message"])
        return await self._client.post(route, body)

    def _run(self) -> None:
        with closing(self.deliveries), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            connecting = runner.get_loop().create_task(self._stay_connected())
            runner.run(self._stopping.wait())
            connecting.cancel()

    async def _stay_connected(self) -> None:
        pause, has_moved = FIRST_PAUSE_SECONDS, False
        while True:
            try:
                self._client = self._find_host(may_have_moved=has_moved)
                await self._exchange()
            except Exception as error:  # noqa: BLE001  N.E.K.O's code runs in here too.
                if self.status["status"] == "connected":
                    pause = FIRST_PAUSE_SECONDS
                has_moved |= isinstance(error, RequestError) and (
                    error.code == "UNAUTHORIZED" or pause > 4 * FIRST_PAUSE_SECONDS
                )
                self.entries.offer([])
                self._report(*_explain(error))
            is_unpaired = self.status["status"] == "unpaired"
            await asyncio.sleep(UNPAIRED_PAUSE_SECONDS if is_unpaired else pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _find_host(self, *, may_have_moved: bool) -> Client:
        """A host on this machine leaves its address in a file, and is followed to a new port."""
        try:
            pairing = json.loads(Path(__file__).with_name("pairing.json").read_bytes())
        except FileNotFoundError:
            raise RequestError("UNAUTHORIZED", "This copy has no token.") from None
        url = pairing["url"]
        if may_have_moved and not self._configured_url and urlsplit(url).hostname == "127.0.0.1":
            with suppress(OSError):
                url = Path(pairing["address_file"]).read_text("ascii")
        try:
            return Client(self._configured_url or url, pairing["token"])
        except ValueError as error:
            raise RequestError(
                "VALIDATION_ERROR", f"Correct `url` under [nekohost]: {error}."
            ) from None

    async def _exchange(self) -> None:
        """It ends only by raising."""
        revision = await self._poll("")
        tasks = [asyncio.create_task(self.conversation.follow())]
        tasks.append(asyncio.create_task(self._keep_polling(revision)))
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _keep_polling(self, revision: str) -> None:
        while True:
            revision = await self._poll(revision)

    async def _poll(self, revision: str) -> str:
        """Wait for news, act on it, and return the revision of the offers that are now in place."""
        assert self._client is not None
        request = {
            "protocol": PROTOCOL,
            "installation": self._id,
            "pid": os.getpid(),
            "missing": self._missing,
            "revision": revision,
            "delivered": self.deliveries.done,
        }
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                news = await self._client.post("poll", request)
        except TimeoutError:
            self._client.hang_up()
            message = f"nekohost at {self._client.url} has stopped answering."
            raise RequestError("UNREACHABLE", message) from None
        if news["offers"] is not None:
            self.entries.offer(news["offers"])
        self._report("connected", f"Connected to nekohost at {self._client.url}.")
        self.conversation.wants_frames = news["wants_frames"]
        for run_id, progress in news["progress"].items():
            self.entries.show_progress(run_id, progress)
        with suppress(BusyError):  # The next poll brings the rest again.
            for delivery in news["deliveries"]:
                await self.deliveries.deliver(delivery)
        return str(news["revision"])

    def _report(self, state: str, message: str) -> None:
        status = {
            "status": state,
            "message": message,
            "entries": len(self.entries.offered),
            "missing": {name: WITHOUT[name] for name in self._missing},
        }
        if message != self.status.get("message"):
            self._plugin.logger.info("{}", message)
        if status != self.status:
            self.status = status
            self._plugin.report_status(status)


def _explain(error: Exception) -> tuple[str, str]:
    match error:
        case RequestError(code="UNREACHABLE" | "CONNECTION_LOST"):
            return "unreachable", f"{error} {_MOVED}"
        case RequestError(code="UNAUTHORIZED"):
            return "unpaired", f"{_REVOKED} {_PAIR_AGAIN}"
        case RequestError(code="CONFLICT"):
            return "standby", str(error)
        case RequestError():
            return "refused", str(error)
    return "error", f"The bridge failed: {type(error).__name__}: {error}."
