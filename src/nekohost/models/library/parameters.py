"""A request's tools, format and sampling, as the library takes them. Each raises `ValueError`."""

from typing import Any, Literal, cast

import msgspec
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from nekohost.models.requests import Request
from nekohost.wire.messages import Table

_NO_PARAMETERS = {"type": "object", "properties": {}}
# Unless it is told, the library closes an object, and shows the model that only `{}` will do.
_OPEN_OBJECT = {"type": "object", "additionalProperties": True}


class _Function(msgspec.Struct):
    name: str
    description: str | None = None
    parameters: Table | None = None
    strict: bool | None = None


class _Tool(msgspec.Struct):
    function: _Function


class _Schema(msgspec.Struct):
    name: str
    schema: Table
    description: str | None = None
    strict: bool | None = None


class _Format(msgspec.Struct):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None


def to_parameters(request: Request, profile: ModelProfile) -> ModelRequestParameters:
    functions = [tool.function for tool in msgspec.convert(request.tools or [], list[_Tool])]
    parameters = ModelRequestParameters(function_tools=list(map(_definition, functions)))
    wanted = msgspec.convert(request.response_format or {"type": "text"}, _Format)
    if wanted.type == "json_object":
        parameters.output_mode = "prompted"
        parameters.output_object = OutputObjectDefinition(_OPEN_OBJECT)
    elif wanted.type == "json_schema":
        if (given := wanted.json_schema) is None:
            raise ValueError("response_format has no json_schema")
        # A model that cannot be held to a schema is shown it.
        is_native = profile.get("supports_json_schema_output")
        parameters.output_mode = "native" if is_native else "prompted"
        parameters.output_object = OutputObjectDefinition(
            given.schema, given.name, given.description, given.strict
        )
    return parameters


def to_settings(request: Request, profile: ModelProfile, *, cache: bool) -> ModelSettings:
    choice: Any = request.tool_choice
    if isinstance(choice, dict):
        choice = [msgspec.convert(choice, _Tool).function.name]
    settings = {
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "stop_sequences": [request.stop] if isinstance(request.stop, str) else request.stop,
        "parallel_tool_calls": request.parallel_tool_calls,
        "tool_choice": choice,
        "cache": (cache and profile.get("supports_cache")) or None,
    }
    return cast(ModelSettings, {key: value for key, value in settings.items() if value is not None})


def _definition(function: _Function) -> ToolDefinition:
    return ToolDefinition(
        name=function.name,
        description=function.description,
        parameters_json_schema=function.parameters or _NO_PARAMETERS,
        strict=bool(function.strict),
    )
