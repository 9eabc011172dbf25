"""Looking up and calling other plugins."""

import builtins
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec import Raw

from nekohost.support.errors import HostError
from nekohost.wire.framing import unsendable
from nekohost.wire.messages import ENTRY, INHERITED_CONTEXT, CallPlugin, ListPlugins, Table
from nekohost.wire.values import UNENCODABLE, from_msgpack, to_msgpack
from plugin.sdk.plugin.errors import PluginCallError, SdkError, ValidationError
from plugin.sdk.plugin.link import ask, check_timeout, current_call
from plugin.sdk.plugin.results import Err, Ok, Result

if TYPE_CHECKING:
    from plugin.sdk.plugin.context import PluginContext

Arguments = Mapping[str, Any] | None


class Plugins:
    """Every method gives a `Result`. Without a `timeout`, a call has the callee's own."""

    def __init__(self, ctx: "PluginContext") -> None:
        self.ctx = ctx

    async def list(
        self, *, enabled: bool | None = None, timeout: float = 5.0
    ) -> Result[builtins.list[Table], SdkError]:
        try:
            check_timeout(timeout)
            plugins = await ask(self.ctx.link, ListPlugins(), timeout)
        except ValidationError as error:
            return Err(error)
        except SdkError as error:
            return Err(PluginCallError(error.message, code=error.code))
        return Ok([plugin for plugin in plugins if enabled in (None, plugin["enabled"])])

    async def list_ids(
        self, *, enabled: bool | None = None, timeout: float = 5.0
    ) -> Result[builtins.list[str], SdkError]:
        listed = await self.list(enabled=enabled, timeout=timeout)
        return listed.map(lambda plugins: [plugin["plugin_id"] for plugin in plugins])

    async def get(self, plugin_id: str, *, timeout: float = 5.0) -> Result[Table | None, SdkError]:
        listed = await self.list(timeout=timeout)
        return listed.map(lambda each: next((p for p in each if p["plugin_id"] == plugin_id), None))

    async def exists(self, plugin_id: str, *, timeout: float = 5.0) -> Result[bool, SdkError]:
        return (await self.get(plugin_id, timeout=timeout)).map(lambda found: found is not None)

    async def require(self, plugin_id: str, *, timeout: float = 5.0) -> Result[Table, SdkError]:
        found = await self.get(plugin_id, timeout=timeout)
        if isinstance(found, Err):
            return found
        if found.value is None:
            return Err(PluginCallError(f"Plugin '{plugin_id}' is not installed.", code="NOT_FOUND"))
        return Ok(found.value)

    async def require_enabled(
        self, plugin_id: str, *, timeout: float = 5.0
    ) -> Result[Table, SdkError]:
        """Enabled does not mean running: see the descriptor's `status`."""
        found = await self.require(plugin_id, timeout=timeout)
        if isinstance(found, Ok) and not found.value["enabled"]:
            reason = f"Plugin '{plugin_id}' is disabled. Enable it in the manager."
            return Err(PluginCallError(reason, code="PLUGIN_DISABLED"))
        return found

    async def call_entry(
        self, entry_ref: str, params: Arguments = None, *, timeout: float | None = None
    ) -> Result[Any, SdkError]:
        """Call "plugin:entry", and give its data."""
        plugin_id, _, entry_id = str(entry_ref).partition(":")
        if plugin_id and entry_id:
            return await self.call(plugin_id, ENTRY, entry_id, params, timeout)
        return Err(PluginCallError(f"{entry_ref!r} must be of the form 'plugin:entry'."))

    async def call_event(
        self, event_ref: str, params: Arguments = None, *, timeout: float | None = None
    ) -> Result[Any, SdkError]:
        """Call "plugin:event_type:id", and give its data."""
        match str(event_ref).split(":"):
            case [plugin_id, event_type, event_id] if plugin_id and event_type and event_id:
                return await self.call(plugin_id, event_type, event_id, params, timeout)
        return Err(PluginCallError(f"{event_ref!r} must be of the form 'plugin:event_type:id'."))

    async def call_entry_json(
        self, entry_ref: str, args: Arguments = None, *, timeout: float | None = None
    ) -> Result[Table | None, SdkError]:
        """Like `call_entry`, but data that is neither a dict nor None is an `Err`."""
        return _as_object(entry_ref, await self.call_entry(entry_ref, args, timeout=timeout))

    async def call_event_json(
        self, event_ref: str, args: Arguments = None, *, timeout: float | None = None
    ) -> Result[Table | None, SdkError]:
        return _as_object(event_ref, await self.call_event(event_ref, args, timeout=timeout))

    async def call(
        self,
        plugin_id: str,
        event_type: str,
        event_id: str,
        params: Arguments = None,
        timeout: float | None = None,
    ) -> Result[Any, SdkError]:
        call = current_call.get()
        context = {key: call.context[key] for key in INHERITED_CONTEXT if key in call.context}
        try:
            check_timeout(timeout)
            if params is not None and not isinstance(params, (dict, Mapping)):
                raise ValidationError(f"The arguments must be a dict, not {params!r}.")
            args, depth, run_id = _encoded(params), call.depth + 1, call.context.get("run_id")
            request = CallPlugin(
                plugin_id, event_type, event_id, args, context, depth, timeout, run_id
            )
            returned = await self.ctx.link.request(request)
        except ValidationError as error:
            return Err(error)
        except HostError as error:
            return Err(PluginCallError(error.message, code=error.code, details=error.details))
        data = from_msgpack(returned.data)
        return Ok(data if returned.envelope is None else {**returned.envelope, "data": data})


def _encoded(params: Arguments) -> Raw:
    try:
        return Raw(to_msgpack(dict(params or ())))
    except UNENCODABLE as error:
        raise unsendable(error) from error


def _as_object(reference: str, result: Result[Any, SdkError]) -> Result[Table | None, SdkError]:
    if isinstance(result, Ok) and not isinstance(result.value, dict | None):
        found = type(result.value).__name__
        return Err(PluginCallError(f"{reference} returned a {found}, not a JSON object."))
    return result
