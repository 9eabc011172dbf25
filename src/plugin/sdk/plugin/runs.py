"""Reporting on the call in progress: its progress, its exports and its final result."""

import time
from typing import Any, Literal, TypeAlias

import msgspec

from nekohost.support.sizes import KIB
from nekohost.wire.messages import Export, Progress, PushExport, Table, UpdateRun
from nekohost.wire.values import UNENCODABLE, from_json, iso_time, plain, to_builtins, to_json
from plugin.sdk.plugin.errors import LlmResultValidationError, SdkError, ValidationError
from plugin.sdk.plugin.link import HostLink, ask, current_call

Delivery: TypeAlias = Literal["proactive", "passive", "silent"]

MAX_EXPORT_BINARY_BYTES = 256 * KIB


class RunReporting:
    """The methods that a plugin and its `ctx` both have."""

    _host_link: HostLink

    async def finish(
        self,
        *,
        data: Any = None,
        delivery: Delivery | bool | None = None,
        reply: bool | None = None,
        message: str = "",
        trace_id: str | None = None,
        meta: Table | None = None,
    ) -> Table:
        """Build the result for the entry to return, saying whether the character speaks of it."""
        data = to_builtins(data)
        meta = _with_delivery(meta, delivery, reply)
        if meta["agent"]["reply"]:
            _check_result_fields(data)
        return {
            "success": True,
            "code": 0,
            "data": data,
            "message": message,
            "error": None,
            "time": iso_time(time.time()),
            "trace_id": trace_id,
            "meta": meta,
        }

    async def run_update(
        self,
        *,
        run_id: str | None = None,
        progress: float | None = None,
        stage: str | None = None,
        message: str | None = None,
        step: int | None = None,
        step_total: int | None = None,
        eta_seconds: float | None = None,
        metrics: Table | None = None,
        timeout: float = 5.0,
    ) -> Table:
        """Show how far the call is. `progress` goes from 0 to 1."""
        update = Progress(progress, stage, message, step, step_total, eta_seconds, plain(metrics))
        try:
            update = msgspec.convert(plain(update), Progress)
        except msgspec.ValidationError as error:
            raise ValidationError(f"The update is not valid: {error}.") from None
        return await ask(self._host_link, UpdateRun(_run_id(run_id), update), timeout)

    async def export_push(
        self,
        *,
        export_type: Literal["text", "json", "url", "binary", "binary_url"],
        run_id: str | None = None,
        text: str | None = None,
        json_data: Any = None,
        url: str | None = None,
        binary_data: bytes | None = None,
        binary_url: str | None = None,
        mime: str | None = None,
        description: str | None = None,
        label: str | None = None,
        metadata: Table | None = None,
        delivery: Delivery | bool | None = None,
        reply: bool | None = None,
        timeout: float = 5.0,
    ) -> Table:
        """Attach an item to the call, beside its result."""
        contents = {
            "text": text,
            "json": json_data,
            "url": url,
            "binary": binary_data,
            "binary_url": binary_url,
        }
        if export_type not in contents:
            raise ValueError(f"export_type must be one of {list(contents)}, not {export_type!r}.")
        content = contents[export_type]
        if content is None:
            raise ValidationError(f"An export of type {export_type!r} needs its content.")
        if binary_data and len(binary_data) > MAX_EXPORT_BINARY_BYTES:
            raise ValueError(f"binary_data is over {MAX_EXPORT_BINARY_BYTES:,} bytes. Use a URL.")
        if delivery is not None or reply is not None:
            metadata = _with_delivery(metadata, delivery, reply)
            if metadata["agent"]["reply"]:
                metadata["agent"]["include"] = True
                _check_result_fields(to_builtins(content))
        labels = {"label": label, "description": description, "mime": mime, "type": export_type}
        try:
            item = {**labels, export_type: content, "metadata": plain(metadata or {})}
            export = msgspec.convert(from_json(to_json(item)), Export)
        except UNENCODABLE as error:
            raise ValidationError(f"The export is not valid: {error}.") from None
        request = PushExport(_run_id(run_id), export)
        return {"export_item_id": await ask(self._host_link, request, timeout)}


def _run_id(given: str | None) -> str:
    run_id = given or current_call.get().context.get("run_id")
    if not run_id:
        raise SdkError("No run is in progress here. Call this from an entry, or pass run_id.")
    return str(run_id)


def _with_delivery(meta: Table | None, delivery: object, reply: bool | None) -> Table:
    if delivery is None:
        delivery = reply is None or bool(reply)
    if delivery not in ("passive", "silent"):
        delivery = "silent" if delivery is False else "proactive"
    agent = {**(meta or {}).get("agent", {}), "delivery": delivery, "reply": delivery != "silent"}
    return {**(meta or {}), "agent": agent}


def _check_result_fields(data: Any) -> None:
    meta = current_call.get().meta
    if meta is None or not (meta.llm_result_fields or meta.llm_result_model):
        return
    problem = f"The result of {meta.id!r} does not match what it declares for the model"
    if not isinstance(data, dict):
        raise LlmResultValidationError(f"{problem}: it must be a dict.")
    if meta.llm_result_model:
        try:
            meta.llm_result_model.model_validate(data)
        except ValueError as error:
            raise LlmResultValidationError(f"{problem}: {error}") from None
    elif missing := [name for name in meta.llm_result_fields or () if name not in data]:
        raise LlmResultValidationError(f"{problem}: it lacks {', '.join(missing)}.")
