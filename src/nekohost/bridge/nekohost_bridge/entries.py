"""nekohost's entries and tools, as this plugin's own."""

import asyncio
import base64
from collections.abc import Awaitable, Callable
from typing import Any

from plugin.sdk.plugin import Err, SdkError

from .client import RequestError

Table = dict[str, Any]
Post = Callable[[str, object], Awaitable[Any]]


class Entries:
    def __init__(self, plugin: Any, post: Post, on_character: Callable[[str], object]) -> None:
        self.offered: dict[str, Table] = {}
        self._plugin = plugin
        self._post = post
        self._on_character = on_character
        self._loops: dict[str, asyncio.AbstractEventLoop] = {}
        """The loop of each run under way."""

    def offer(self, offers: list[Table]) -> None:
        """Register these, and no others."""
        wanted = {each["id"]: each for each in offers}
        for id, old in self.offered.copy().items():
            if wanted.get(id) != old:
                del self.offered[id]
                if old["as_tool"]:
                    self._plugin.unregister_llm_tool(id)
                else:
                    self._plugin.unregister_dynamic_entry(id)
        for id in [id for id in wanted if id not in self.offered]:
            try:
                self._register(wanted[id])
                self.offered[id] = wanted[id]
            except (SdkError, ValueError, TypeError) as error:
                self._plugin.logger.warning("N.E.K.O does not accept {}: {}", id, error)

    def show_progress(self, run_id: str, progress: Table) -> None:
        if loop := self._loops.get(run_id):
            update = self._plugin.run_update(run_id=run_id, **progress)
            asyncio.run_coroutine_threadsafe(update, loop)

    async def press(self, card: Table | None, key: str, revision: int) -> Any:
        if card is None:
            return Err(SdkError("That card is gone.", code="NOT_FOUND"))
        try:
            return await self._post("presses", {**card, "key": key, "revision": revision})
        except RequestError as error:
            return _failure(error)

    def _register(self, offer: Table) -> None:
        id, name, timeout = offer["id"], offer["name"], offer["timeout"]

        # N.E.K.O may keep the first handler that had an id, so this holds no more than the name.
        async def handler(**args: Any) -> Any:
            return await self._call(name, args)

        common = {"handler": handler, "description": offer["description"], "timeout": timeout}
        if offer["as_tool"]:
            self._plugin.register_llm_tool(
                name=id, parameters=offer["schema"], role=offer["role"], **common
            )
            return
        self._plugin.register_dynamic_entry(
            id,
            name=offer["title"],
            input_schema=offer["schema"],
            llm_result_fields=offer["result_fields"],
            **common,
        )
        if timeout is not None:
            # N.E.K.O's server is not told a dynamic entry's timeout, but looks in its metadata.
            self._plugin.collect_entries()[id].meta.metadata["timeout"] = timeout
            self._plugin.enable_entry(id)

    async def _call(self, name: str, args: Table) -> Any:
        context = given if isinstance(given := args.pop("_ctx", None), dict) else {}
        run_id = str(context.get("run_id") or "")
        if character := context.get("lanlan_name"):
            self._on_character(str(character))
        self._loops[run_id] = asyncio.get_running_loop()
        try:
            outcome = await self._post("calls", {"name": name, "args": args, "context": context})
        except RequestError as error:
            return _failure(error)
        finally:
            self._loops.pop(run_id, None)
        for export in outcome.get("exports", ()) if run_id else ():
            await self._export(export)
        if failure := outcome.get("error"):
            code, details = failure["code"], failure["details"]
            return Err(SdkError(failure["message"], code=code, details=details))
        return outcome["result"]

    async def _export(self, export: Table) -> None:
        binary = export.pop("binary")
        try:
            await self._plugin.export_push(
                export_type=export.pop("type"),
                json_data=export.pop("json"),
                binary_data=binary and base64.b64decode(binary),
                **export,
            )
        except (RuntimeError, ValueError, TimeoutError) as error:  # The call has its result anyway.
            self._plugin.logger.warning("N.E.K.O did not take an export: {}", error)


def _failure(error: RequestError) -> Any:
    doubt = " The call may have run in part or whole, and was not repeated."
    message = f"{error}{doubt if error.code == 'CONNECTION_LOST' else ''}"
    return Err(SdkError(message, code=error.code))
