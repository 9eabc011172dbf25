"""What a model is told of a call's outcome."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from nekohost.companion.pictures import Picture, read_tool_images
from nekohost.companion.tools.tool import Tool
from nekohost.host import EntryError, HostError, Run, run_views
from nekohost.host.pushes import fill_names
from nekohost.wire.messages import Names, Table
from nekohost.wire.values import to_json

_HOST_CODES = {"TIMEOUT": "TOOL_TIMEOUT", "NOT_READY": "PLUGIN_NOT_RUNNING"}


@dataclass
class Answer:
    output: Any
    is_error: bool = False
    delivery: str = "proactive"
    """Or "passive", for the character to know without speaking, or "silent"."""
    pictures: list[Picture] = field(default_factory=list)
    image_warnings: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        notes: Table = {"is_error": True} if self.is_error else {}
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


async def answer_of(run: Run, tool: Tool, names: Names) -> Answer:
    try:
        data = run_views.model_view(run)
    except EntryError as error:
        return failure(error.code, error.message)
    except HostError as error:
        return failure(_HOST_CODES.get(error.code, error.code), error.message)

    finished = (run.returned and run.returned.envelope) or {}
    if data is None:
        data = finished.get("message") or None
    if isinstance(data, dict):
        for key in ("summary", "detail"):
            if isinstance(data.get(key), str):
                data[key] = fill_names(data[key], names)
    answer = await _unwrap(data, tool) if _is_tool_envelope(data, tool) else Answer(data)
    if not answer.is_error:
        answer.delivery = _delivery(finished)
    return answer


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


def _delivery(finished: Table) -> str:
    match finished:
        case {"meta": {"agent": {"delivery": "proactive" | "passive" | "silent" as delivery}}}:
            return str(delivery)
        case {"meta": {"agent": {"reply": False}}}:
            return "silent"
    return "proactive"
