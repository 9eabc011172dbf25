"""The routes' reply types as TypeScript: `python -m nekohost.server.typescript web/replies.ts`."""

import json
import sys
from collections.abc import Iterable
from inspect import cleandoc
from pathlib import Path
from typing import Any

from msgspec import NODEFAULT
from msgspec import inspect as kinds

from nekohost.host import Status
from nekohost.server.app import ALL_ROUTERS
from nekohost.server.replies import declared_replies
from nekohost.support.errors import Code

COMMAND = "python -m nekohost.server.typescript web/replies.ts"
_HEADER = f"""\
// deno-fmt-ignore-file
// deno-lint-ignore-file no-explicit-any
// The host's replies. Do not edit: change the Python type, and run
// {COMMAND}
"""
_PRIMITIVES: dict[type, str] = {
    kinds.AnyType: "any",
    kinds.RawType: "any",
    kinds.NoneType: "null",
    kinds.BoolType: "boolean",
    kinds.IntType: "number",
    kinds.FloatType: "number",
    kinds.StrType: "string",
    kinds.BytesType: "string",
}
_Object = kinds.StructType | kinds.DataclassType | kinds.TypedDictType


def generate() -> str:
    routes = [route for router in ALL_ROUTERS for route in router.routes]
    replied = [each for *_, types in declared_replies(routes) for each in types]
    return "\n".join([_HEADER, *declarations([Code, Status, *replied])])


def declarations(types: Iterable[Any]) -> list[str]:
    """One for each class that `types` reach, sorted by name."""
    writer = _Writer()
    for each in kinds.multi_type_info(list(types)):
        writer.expression(each)
    return [text for _, text in sorted(writer.declarations.items())]


class _Writer:
    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        self._classes: dict[str, type] = {}

    def expression(self, kind: kinds.Type) -> str:
        match kind:
            case kinds.Metadata():
                return self.expression(kind.type)
            case kinds.UnionType():
                return " | ".join(dict.fromkeys(map(self.expression, kind.types)))
            case kinds.LiteralType():
                return " | ".join(map(json.dumps, kind.values))
            case kinds.CollectionType():
                item = self.expression(kind.item_type)
                return f"({item})[]" if " | " in item else f"{item}[]"
            case kinds.TupleType():
                return f"[{', '.join(map(self.expression, kind.item_types))}]"
            case kinds.DictType():
                return f"Record<string, {self.expression(kind.value_type)}>"
        if isinstance(kind, _Object | kinds.EnumType):
            return self._declare(kind)
        if type(kind) not in _PRIMITIVES:
            raise TypeError(f"{kind} has no TypeScript type. Use a plainer one in the reply.")
        return _PRIMITIVES[type(kind)]

    def _declare(self, kind: _Object | kinds.EnumType) -> str:
        name = kind.cls.__name__
        if name not in self._classes:
            self._classes[name] = kind.cls
            if isinstance(kind, kinds.EnumType):
                members = "".join(f"\n  | {json.dumps(each.value)}" for each in kind.cls)
                text = f"type {name} ={members};"
            else:
                text = f"interface {name} {{\n{''.join(self._members(kind))}}}"
            self.declarations[name] = f"{_comment(kind.cls)}export {text}\n"
        elif self._classes[name] is not kind.cls:
            raise TypeError(f"{self._classes[name]} and {kind.cls} share a name. Rename one.")
        return name

    def _members(self, kind: _Object) -> Iterable[str]:
        omits_defaults = False
        if isinstance(kind, kinds.StructType):
            omits_defaults = kind.cls.__struct_config__.omit_defaults
            if kind.tag_field:
                yield f"  {kind.tag_field}: {json.dumps(kind.tag)};\n"
        for field in kind.fields:
            has_default = field.default is not NODEFAULT or field.default_factory is not NODEFAULT
            is_always_sent = field.required or (has_default and not omits_defaults)
            value = self.expression(field.type)
            if omits_defaults and field.default is None:
                value = value.removesuffix(" | null")
            yield f"  {field.encode_name}{'' if is_always_sent else '?'}: {value};\n"


def _comment(cls: type) -> str:
    summary = " ".join(cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())
    is_signature = summary.startswith(f"{cls.__name__}(")  # What a dataclass has by default.
    return f"/** {summary} */\n" if summary and not is_signature else ""


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(generate().encode())
