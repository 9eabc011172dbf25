"""What a handler's signature and annotations say, and the JSON Schema that follows from them."""

import inspect
import logging
import sys
import types
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from nekohost.wire.messages import Table
from nekohost.wire.values import UNENCODABLE, from_json, to_json
from plugin.sdk.plugin.meta import EventMeta

logger = logging.getLogger(__name__)

_NOT_ARGUMENTS = {"self", "cls", "_ctx", "args", "kwargs"}
_BY_KEYWORD = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    dict: "object",
    list: "array",
    type(None): "null",
}


def keyword_parameters(
    function: Callable[..., Any], *, follow_wrapped: bool = True
) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function, follow_wrapped=follow_wrapped).parameters
    return {name: each for name, each in parameters.items() if each.kind in _BY_KEYWORD}


def argument_hints(function: Callable[..., Any]) -> dict[str, Any]:
    """The type of each parameter that callers fill in."""
    return {
        name: _evaluate(parameter.annotation, function)
        for name, parameter in keyword_parameters(function).items()
        if name not in _NOT_ARGUMENTS
    }


def is_field(default: object) -> bool:
    """Whether a parameter is written `n: int = Field(5, ge=1)`, as FastAPI has taught many."""
    return hasattr(default, "get_default") and hasattr(default, "is_required")


def model_in(hint: Any) -> Any:
    """The Pydantic model that `hint` is, also inside `Optional` or `Annotated`; else None."""
    if get_origin(hint) is Annotated:
        return model_in(get_args(hint)[0])
    if (inner := _optional_of(hint)) is not None:
        return model_in(inner)
    return hint if isinstance(hint, type) and hasattr(hint, "model_validate") else None


def with_inferred_arguments(meta: EventMeta, function: Callable[..., Any]) -> EventMeta:
    hints = argument_hints(function)
    params = meta.params or (model_in(*hints.values()) if len(hints) == 1 else None)
    schema = meta.input_schema
    if schema is None:
        schema = model_schema(params) if params else _signature_schema(function, hints)
    return replace(meta, params=params, input_schema=schema)


def with_inferred_schemas(meta: EventMeta, function: Callable[..., Any]) -> EventMeta:
    """Fill in what the decorator left to the signature."""
    meta = with_inferred_arguments(meta, function)
    if meta.llm_result_fields is None:
        returns = _evaluate(inspect.signature(function).return_annotation, function)
        if model := meta.llm_result_model or model_in(returns):
            meta.llm_result_model, meta.llm_result_schema = model, model_schema(model)
            meta.llm_result_fields = meta.llm_result_schema.get("required")
    return meta


def model_schema(hint: Any) -> Table:
    """Pydantic's schema for a type, with no `$ref` left: many clients cannot follow one."""
    from pydantic import TypeAdapter
    from pydantic.json_schema import GenerateJsonSchema

    class Lenient(GenerateJsonSchema):
        def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> Table:
            return {}  # The type has no JSON form, so any value is allowed.

        def field_title_should_be_set(self, schema: object) -> bool:
            return True  # Or a field whose type is a class would be named after the class.

        def get_default_value(self, schema: Any) -> Any:
            made = _made_by(schema.get("default_factory"))
            return super().get_default_value(schema) if made is None else made

    schema = TypeAdapter(hint).json_schema(schema_generator=Lenient)
    inlined: Table = _inline(schema, schema.pop("$defs", {}), ())
    return inlined


def _made_by(factory: Callable[[], Any] | None) -> Any:
    """A factory's list, table or model. None if it cannot be shown, as an id or a time cannot."""
    try:
        made = factory() if factory else None
        is_container = isinstance(made, list | tuple | set | frozenset | dict)
        if factory and (is_container or hasattr(made, "model_dump")) and made == factory():
            return made
    except Exception as error:  # noqa: BLE001 - the plugin's code, which may want other fields
        logger.debug("The default of %r is not known: %r", factory, error)
    return None


def _inline(node: Any, definitions: Table, within: tuple[str, ...]) -> Any:
    if isinstance(node, list):
        return [_inline(item, definitions, within) for item in node]
    if not isinstance(node, dict):
        return node
    reference = node.get("$ref")
    if not isinstance(reference, str):
        # A discriminator's mapping points into the definitions too; its `const`s say the same.
        ignored = "discriminator" if "oneOf" in node else None
        return {k: _inline(v, definitions, within) for k, v in node.items() if k != ignored}
    name = reference.rpartition("/")[2]
    target = {"type": "object"} if name in within else definitions[name]
    siblings = {key: value for key, value in node.items() if key != "$ref"}
    return _inline({**target, **siblings}, definitions, (*within, name))


def _signature_schema(function: Callable[..., Any], hints: dict[str, Any]) -> Table:
    parameters = keyword_parameters(function)
    properties, required = {}, []
    for name, hint in hints.items():
        default = parameters[name].default
        if is_field(default):
            hint, is_required = Annotated[hint, default], default.is_required()
        else:
            is_required = default is inspect.Parameter.empty
        properties[name] = _hint_schema(hint)
        if is_required:
            required.append(name)
        else:
            properties[name] |= _default_schema(default)
    schema = {"type": "object", "properties": properties}
    return {**schema, "required": required} if required else schema


def _default_schema(default: Any) -> Table:
    if is_field(default):
        factory = default.default_factory
        default = _made_by(factory) if factory else default.default
        if factory and default is None:
            return {}
    try:
        return {"default": from_json(to_json(default))}
    except UNENCODABLE:
        return {}  # A sentinel: the parameter is optional, with no default to show.


def _hint_schema(hint: Any) -> Table:
    """Common types are done here, so that most plugins never wait for pydantic."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return {}
    if isinstance(hint, type) and hint in _JSON_TYPES:
        return {"type": _JSON_TYPES[hint]}
    if origin is list and arguments:
        return {"type": "array", "items": _hint_schema(arguments[0])}
    if origin is dict and len(arguments) == 2 and arguments[0] is str:
        return {"type": "object", "additionalProperties": _hint_schema(arguments[1]) or True}
    if origin is Literal and len(arguments) > 1 and {*map(type, arguments)} == {str}:
        return {"type": "string", "enum": list(arguments)}
    if origin is Annotated:
        constraints = [note for note in arguments[1:] if not isinstance(note, str)]
        schema = _other_schema(hint) if constraints else _hint_schema(arguments[0])
        return {**schema, **_description(arguments[1:])}
    if (inner := _optional_of(hint)) is not None:
        return _nullable(_hint_schema(inner))
    return _other_schema(hint)


def _other_schema(hint: Any) -> Table:
    from pydantic import PydanticUndefinedAnnotation, PydanticUserError
    from pydantic_core import SchemaError

    try:
        schema = model_schema(hint)
    except (PydanticUserError, PydanticUndefinedAnnotation, SchemaError):
        return {}
    bare = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    if schema.get("title") == getattr(bare, "__name__", None):
        schema.pop("title", None)  # It names the class, and a form would show it for the parameter.
    return schema


def _description(notes: Iterable[object]) -> Table:
    return next(({"description": note} for note in notes if isinstance(note, str)), {})


def _nullable(schema: Table) -> Table:
    if isinstance(schema.get("type"), str) and "const" not in schema:
        choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
        return {**schema, "type": [schema["type"], "null"], **choices}
    return {"anyOf": [schema, {"type": "null"}]} if schema else {}


def _optional_of(hint: Any) -> Any:
    """X, if `hint` is `X | None`."""
    arguments = get_args(hint)
    if get_origin(hint) in (Union, types.UnionType) and type(None) in arguments:
        others = [argument for argument in arguments if argument is not type(None)]
        return others[0] if len(others) == 1 else None
    return None


def _evaluate(annotation: Any, function: Callable[..., Any]) -> Any:
    """Resolve one annotation, so that a name imported only for type checkers spoils no other."""
    if annotation is inspect.Parameter.empty:
        return Any
    if isinstance(annotation, type):
        return annotation
    module = sys.modules.get(getattr(inspect.unwrap(function), "__module__", ""))
    classes = type(getattr(function, "__self__", None)).__mro__
    nested = {
        name: value
        for cls in reversed(classes)
        for name, value in vars(cls).items()
        if isinstance(value, type)
    }
    holder = types.SimpleNamespace(__annotations__={"hint": annotation})
    try:
        globalns = vars(module) if module else {}
        return get_type_hints(holder, globalns, nested, include_extras=True)["hint"]
    except Exception as error:  # noqa: BLE001 - an annotation is the plugin's code
        logger.debug("The annotation %r has no schema: %r", annotation, error)
        return Any
