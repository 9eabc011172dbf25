"""A `Host` on a thread of its own, driven from ordinary, synchronous tests."""

import asyncio
import inspect
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from nekohost.host import Host, Run
from nekohost.host.bus.pushes import Push
from nekohost.host.calls import run_views
from nekohost.host.manifest import MANIFEST_NAME
from nekohost.host.plugins.plugin_views import describe
from nekohost.host.services.cards import Card
from nekohost.models.gateway import Gateway
from nekohost.support.event_loop import new_event_loop
from nekohost.support.log_files import LogLine, format_line
from nekohost.testing.coverage import covering_workers
from nekohost.testing.scripted_model import ScriptedModel
from nekohost.wire.messages import Table
from nekohost.wire.values import plain
from plugin.sdk.plugin.key_value_table import KeyValueTable

if TYPE_CHECKING:
    from nekohost.companion import Companion

T = TypeVar("T")


class Harness:
    def __init__(self, data: Path, *, near: Path | None = None, spawn: bool = False) -> None:
        self.host = Host(data=data, spawn=spawn)
        """Touch it only through `do`."""
        self.model = ScriptedModel(self.host.layout)
        self.pushes: list[Push] = []
        self.logs: list[tuple[str, LogLine]] = []
        self._near = near or Path.cwd()
        self._loop = new_event_loop()
        self._resources = ExitStack()
        self._parts = AsyncExitStack()
        self._gateway = Gateway(self.host, self.model)

    def __enter__(self) -> Self:
        thread = threading.Thread(target=self._loop.run_forever, name="nekohost", daemon=True)
        thread.start()
        with ExitStack() as resources:
            resources.callback(self._loop.close)
            resources.callback(thread.join)
            resources.callback(self._loop.call_soon_threadsafe, self._loop.stop)
            resources.enter_context(self.host.signals.pushed.connected(self.pushes.append))
            resources.enter_context(self.host.signals.logged.connected(self._log))
            resources.enter_context(covering_workers(self.host))
            resources.callback(self.do, self.host.close)
            self.do(self.host.open)
            resources.callback(self.do, self._parts.aclose)
            self.do(self._parts.enter_async_context, self._gateway.running())
            self.do(self.host.locale.suggest, "en")  # A test gives the same result on any machine.
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def load(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        config: Table | None = None,
        allow: Iterable[str] = (),
    ) -> "RunningPlugin":
        """Start the plugin in `folder`, by default the one around the test's file.

        Raises `HostError`, with the plugin's traceback, if it does not start.
        """
        path = self._enclosing_plugin() if folder is None else Path(folder).resolve()
        plugin_id = self.do(self.host.lifecycle.add_folder, path).id
        if allow:
            self.do(self.host.allow, plugin_id, *allow)
        if config:
            self.do(self.host.update_config, plugin_id, config)
        self.do(self.host.start, plugin_id)
        return RunningPlugin(self, plugin_id)

    def say(self, text: str) -> None:
        """Send a chat message as the user, and wait for the `@message` handlers.

        Raises the `HostError` of the first one that fails.
        """
        for run in self.do(self.host.conversation.user_said, text):
            self.do(self.host.calls.finished, run).data()

    def chat(self, text: str, images: Sequence[bytes] = ()) -> str:
        """Take a whole turn of the companion, with `model` as its model. Returns what it says."""
        return self.do(self._companion.say, text, images)

    def show_frame(self, image: bytes, mime: str = "image/jpeg", **details: Any) -> str:
        """Put an image into `bus.frames`, as if the model had been sent it. Returns its id."""
        return self.do(self.host.conversation.frame_sent, image, mime, **details)

    def set_names(self, *, user: str, character: str) -> None:
        self.do(self.host.conversation.set_names, user=user, character=character)

    def set_locale(self, locale: str) -> None:
        self.do(self.host.set_locale, locale)

    def set_budget(self, plugin_id: str, tokens: int) -> None:
        """Set a plugin's daily budget. With 0, its next request to the model gets a 429."""
        self.do(self._gateway.spending.set_budget, plugin_id, tokens)

    def wait_for(self, condition: Callable[[], T], timeout: float = 20.0) -> T:
        """Return the first true value of `condition`, for what a plugin does in the background."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            if (terminal := self.host.services.debugging.terminal) and terminal.is_prompting:
                deadline = time.monotonic() + timeout
            if time.monotonic() > deadline:
                raise AssertionError(f"Still {value!r} after {timeout:g} s.")
            time.sleep(0.01)
        return value

    @overload
    def do(self, function: Callable[..., Awaitable[T]], /, *args: Any, **options: Any) -> T: ...
    @overload
    def do(self, function: Callable[..., T], /, *args: Any, **options: Any) -> T: ...
    def do(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        """Call a function, plain or async, on the host's loop, and wait for its result."""

        async def on_loop() -> Any:
            result = function(*args, **options)
            return await result if inspect.isawaitable(result) else result

        return asyncio.run_coroutine_threadsafe(on_loop(), self._loop).result()

    @cached_property
    def _companion(self) -> "Companion":
        from nekohost.companion import Companion

        names = self.host.conversation.names
        chosen = {"user": names.user, "character": names.character}
        # A reply to a push would take one of the scripted replies at a moment of its own.
        changes = {"unprompted_per_hour": 0, **{k: name for k, name in chosen.items() if name}}
        companion = self.do(Companion, self.host, self.model)
        self.do(companion.configure, changes)
        self.do(self._parts.enter_async_context, companion.running())
        return companion

    def _log(self, logged: tuple[str, LogLine]) -> None:
        self.logs.append(logged)
        sys.stderr.write(f"[{logged[0]}] {format_line(logged[1])}")  # pytest shows it on failure.

    def _enclosing_plugin(self) -> Path:
        for folder in (self._near, *self._near.parents):
            if (folder / MANIFEST_NAME).is_file():
                return folder
        raise FileNotFoundError(f"No {MANIFEST_NAME} is above {self._near}. Give load() a folder.")


class RunningPlugin:
    """A failed call raises `HostError`, which has `message`, `code`, `details` and `traceback`."""

    def __init__(self, harness: Harness, plugin_id: str) -> None:
        self.id = plugin_id
        self._harness = harness
        self._host = harness.host

    def call(self, entry_id: str, /, **args: Any) -> Any:
        """The entry's data."""
        return self.run(entry_id, **args).data()

    def run(self, entry_id: str, /, **args: Any) -> Run:
        """The finished run, failed or not, with its `status`, `progress` and `exports`."""
        return self._perform(Run(self.id, entry_id, args))

    def model_view(self, entry_id: str, /, **args: Any) -> Any:
        """What the model would be shown of the entry's data."""
        return run_views.model_view(self.run(entry_id, **args))

    def fire_timer(self, timer_id: str) -> Any:
        """Run a timer's handler now, and return its data."""
        return self._perform(Run(self.id, timer_id, event_type="timer", recorded=False)).data()

    def press(self, card: Card, key: str) -> Any:
        """Press the button of a card or view that has this key, and return the action's data."""
        return self._harness.do(self._host.services.cards.press, self.id, card.id, key).data()

    def set_config(self, patch: Table) -> None:
        """Change the config as the user would, and wait for `config_change`."""
        if problem := self._harness.do(self._host.update_config, self.id, patch):
            raise AssertionError(f"{problem.message}\n{problem.traceback}")

    def allow(self, *rights: str) -> None:
        self._harness.do(self._host.allow, self.id, *rights)

    def deny(self, *rights: str) -> None:
        self._harness.do(self._host.deny, self.id, *rights)

    def restart(self) -> None:
        self._harness.do(self._host.reload, self.id)

    def stop(self) -> None:
        self._harness.do(self._host.stop, self.id)

    @property
    def info(self) -> Table:
        """Its item in `GET /plugins`."""
        plugin = self._host.plugins[self.id]
        previous = self._host.installer.previous_version(plugin)
        return dict(self._harness.do(lambda: plain(describe(plugin, previous_version=previous))))

    @property
    def entries(self) -> dict[str, Table]:
        return {entry["id"]: entry for entry in self.info["entries"]}

    @property
    def config(self) -> Table:
        return self._host.plugins[self.id].config.effective()

    @property
    def status(self) -> Table | None:
        """What it last gave to `report_status`."""
        reported = self._host.plugins[self.id].reported
        return reported[0] if reported else None

    @property
    def pushes(self) -> list[Table]:
        """Its messages so far. `content` is the text of each."""
        return [push.dump() for push in list(self._harness.pushes) if push.plugin_id == self.id]

    @property
    def cards(self) -> list[Card]:
        """Its cards in the chat as they now are, oldest first."""
        return [card for card in self._cards_and_view() if not card.is_view]

    @property
    def view(self) -> Card | None:
        return next((card for card in self._cards_and_view() if card.is_view), None)

    @property
    def logs(self) -> list[str]:
        return [line.message for id, line in list(self._harness.logs) if id == self.id]

    @property
    def storage_dir(self) -> Path:
        return self._host.layout.storage_dir(self.id)

    @property
    def store(self) -> Table:
        """Everything in its store, read from the file."""
        table = KeyValueTable(self.storage_dir / "data" / "store.db", "kv_store")
        try:
            return table.dump()
        finally:
            table.close()

    def _cards_and_view(self) -> list[Card]:
        return self._harness.do(self._host.services.cards.of, self.id)

    def _perform(self, run: Run) -> Run:
        return self._harness.do(self._host.calls.perform, run)
