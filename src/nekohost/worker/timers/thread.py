"""Running an async timer on a thread and a loop of its own."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from nekohost.support.event_loop import new_event_loop
from nekohost.wire.messages import Table
from nekohost.worker.binding import HANDLER_THREADS, Binding
from nekohost.worker.threads import Threads


class ThreadBinding(Binding):
    """The loop lasts, so a task or a client that one run makes is there for the next."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._loop = new_event_loop()
        self._loop.set_default_executor(Threads("asyncio"))
        # Two runs on one thread, as after `fire_timer`, would hang on the plugin's lock.
        self._turn = asyncio.Lock()
        threading.Thread(target=self._loop.run_forever, name="timer", daemon=True).start()

    async def call(self, args: Table, context: Table | None = None) -> Any:
        running = asyncio.run_coroutine_threadsafe(self._run(args, context), self._loop)
        result, error = await asyncio.wrap_future(running)
        if error:
            raise error
        return result

    async def _run(self, args: Table, context: Table | None) -> tuple[Any, BaseException | None]:
        HANDLER_THREADS.unfinished.add(ended := Future[None]())  # So that a stop waits for it.
        try:
            async with self._turn:
                return await super().call(args, context), None
        except BaseException as error:  # noqa: BLE001 - sys.exit() would end the loop
            return None, error
        finally:
            HANDLER_THREADS.unfinished.discard(ended)
            ended.set_result(None)
