"""What a model is told of a call's outcome."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from nekohost.host import Run
from nekohost.host.bus.pushes import fill_names
from nekohost.host.calls import run_views
from nekohost.support.errors import Code, EntryError, HostError
from nekohost.tools.pictures import Picture, read_tool_images
from nekohost.tools.tool import Tool
from nekohost.wire.large_values import LARGE_BYTES, read_outline
from nekohost.wire.messages import Export, Names, Table
from nekohost.wire.values import UNENCODABLE, to_json

_HOST_CODES: dict[str, str] = {
    Code.TIMEOUT: "TOOL_TIMEOUT",
    Code.NOT_READY: Code.PLUGIN_NOT_RUNNING,
}


@dataclass
class Answer:
    output: Any
    """Its large lists and objects may be `Raw`, so encode it with `to_json`."""
    is_error: bool = False
    delivery: str = "proactive"
    """Or "passive", for the character to know without speaking, or "silent"."""
    event_from: str = ""
    """Its plugin's id, if it is news rather than the outcome of a task."""
    exports: list[Table] = field(default_factory=list)
    """What the handler exported for the model."""
    exports_want_reply: bool = False
    pictures: list[Picture] = field(default_factory=list)
    image_warnings: list[str] = field(default_factory=list)
    files: list[Export] = field(default_factory=list)
    """Those of the exports that are bytes, which an MCP client can use."""
    warning: str = ""
    """To be given after `text`."""
    size: int = 0
    """The bytes of the result that it was made from."""

    @property
    def wants_reply(self) -> bool:
        return self.delivery == "proactive" or self.exports_want_reply

    @property
    def is_plain(self) -> bool:
        """Whether `text` is the output alone."""
        return not (self.is_error or self.exports or self.image_warnings)

    @property
    def text(self) -> str:
        notes: Table = {"is_error": True} if self.is_error else {}
        if self.exports:
            notes["exports"] = self.exports
        if self.image_warnings:
            notes["_image_warnings"] = self.image_warnings
        value = {"output": self.output, **notes} if notes else self.output
        return value if isinstance(value, str) and value else to_json(value).decode()


def failure(code: str, message: str) -> Answer:
    return Answer({"error": message, "code": code}, is_error=True)


def fraction_done(run: Run) -> float | None:
    progress = run.progress
    if progress.progress is None and progress.step is not None and progress.step_total:
        return progress.step / progress.step_total
    return progress.progress


def warning_about(run: Run) -> str:
    if not run.refusals:
        return ""
    heading = "Warning from nekohost: a right was refused, so this result may be incomplete."
    return "\n".join([heading, *run.refusals.values()])


async def answer_of(run: Run, tool: Tool, names: Names) -> Answer:
    try:
        data = run_views.for_model(run, await _data_of(run))
    except EntryError as error:
        return failure(error.code, error.message)
    except HostError as error:
        return failure(_HOST_CODES.get(error.code, error.code), error.message)

    finished = (run.returned and run.returned.envelope) or {}
    if data is None:
        data = finished.get("message") or None
    data = _with_names(data, names)
    answer = await _unwrap(data, tool) if _is_tool_envelope(data, tool) else Answer(data)
    answer.size = len(run.returned.data) if run.returned else 0
    answer.warning = warning_about(run)
    if not answer.is_error:
        agent = _for_agent(finished.get("meta"))
        answer.delivery = _delivery(agent)
        if run.handler and (run.handler.metadata | agent).get("result_kind") == "event":
            answer.event_from = run.plugin_id
        for _, _, export in run.exports:
            if (agent := _for_agent(export.metadata)).get("include"):
                answer.exports.append(_export_view(export, run, names))
                answer.exports_want_reply |= _delivery(agent) == "proactive"
                answer.files += [export] if export.binary else []
    return answer


async def _data_of(run: Run) -> Any:
    if run.error or not run.returned or len(run.returned.data) <= LARGE_BYTES:
        return run.data()
    try:
        return await asyncio.to_thread(read_outline, run.returned.data, ("images",))
    except UNENCODABLE:
        return run.data()  # It says what is wrong.


def _with_names(data: Any, names: Names) -> Any:
    if not isinstance(data, dict):
        return data
    texts = [key for key in ("summary", "detail") if isinstance(data.get(key), str)]
    return data | {key: fill_names(data[key], names) for key in texts}


def _export_view(export: Export, run: Run, names: Names) -> Table:
    """Bytes are of no use to a model, so it is told only what they are."""
    shown = ("label", "description", "mime", "text", "url", "binary_url")
    view = {name: value for name in shown if (value := getattr(export, name))}
    if export.json is not None:
        view["json"] = _with_names(run_views.for_model(run, export.json), names)
    return view


def _is_tool_envelope(data: object, tool: Tool) -> bool:
    """An entry's data is taken for one only if it holds images in a tool's form."""
    if not isinstance(data, dict):
        return False
    if tool.is_llm_tool:
        return "is_error" in data or {"output", "images"} <= data.keys()
    images = data.get("images")
    return (
        data.keys() == {"output", "images"}
        and isinstance(images, list)
        and any(isinstance(image, dict) and "data_b64" in image for image in images)
    )


async def _unwrap(envelope: Table, tool: Tool) -> Answer:
    rest = {key: value for key, value in envelope.items() if key not in ("is_error", "images")}
    answer = Answer(rest.get("output", rest), bool(envelope.get("is_error")))
    if "output" in rest and rest.get("error"):
        answer.output = {"error": rest["error"], "details": rest["output"]}
    if images := envelope.get("images"):
        answer.pictures, answer.image_warnings = await asyncio.to_thread(
            read_tool_images, images, tool.own_name
        )
    return answer


def _for_agent(meta: object) -> Table:
    agent = meta.get("agent") if isinstance(meta, dict) else None
    return agent if isinstance(agent, dict) else {}


def _delivery(agent: Table) -> str:
    if agent.get("delivery") in ("proactive", "passive", "silent"):
        return str(agent["delivery"])
    return "silent" if agent.get("reply") is False else "proactive"
