"""Which of the plugins' handlers a model may use, and what it is told about each."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from nekohost.host import Plugin
from nekohost.host.plugins.plugin_views import text_of
from nekohost.host.plugins.tool_marks import is_dangerous
from nekohost.tools.aliases import with_aliases, without_aliases
from nekohost.tools.output_schemas import output_schema
from nekohost.tools.schemas import decode_arguments, strict_schema
from nekohost.wire.messages import ENTRY, HandlerInfo, Table
from nekohost.wire.values import to_json

SEARCH_TOOL_NAME = "find_tools"
MAX_DESCRIPTION_CHARACTERS = 2048
VALID_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")

_EXPOSURE_FLAGS = ("agent_auto", "agent_exposed", "llm_exposed")
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_DANGER = {"readOnlyHint": False, "destructiveHint": True}


@dataclass(eq=False)
class Tool:
    name: str
    plugin: Plugin
    handler: HandlerInfo
    entry_id: str
    """What a call runs."""

    @property
    def is_llm_tool(self) -> bool:
        return self.handler.tool is not None

    @property
    def own_name(self) -> str:
        """The name that its author gave it."""
        return self.handler.tool.name if self.handler.tool else self.handler.id

    @cached_property
    def title(self) -> str:
        return str(self.plugin.i18n.resolve(self.handler.name) or self.own_name)

    @cached_property
    def description(self) -> str:
        text = str(self.plugin.i18n.resolve(self.handler.description) or self.title)
        owner = text_of(self.plugin, "name") or self.plugin.id
        return f"[{owner}] {text}"[:MAX_DESCRIPTION_CHARACTERS]

    @property
    def annotations(self) -> Table:
        """MCP's hints at what it does. A tool that has no mark makes no claim."""
        given = self.handler.metadata.get("annotations")
        hints = given.items() if isinstance(given, dict) else ()
        marks = _DANGER if is_dangerous(self.plugin, self.handler) else {}
        return {name: hint for name, hint in hints if name in _HINTS and type(hint) is bool} | marks

    @cached_property
    def schema(self) -> Table:
        """As a model is given it."""
        return with_aliases(self.own_schema)

    def arguments_from(self, given: Table) -> Table:
        """What a model wrote by `schema`, as the handler takes it. Raises `HostError`."""
        schema = self.own_schema
        if not self._has_aliases:
            return dict(decode_arguments(given, schema))
        decoded = decode_arguments(without_aliases(given, schema), schema)
        return dict(without_aliases(decoded, schema))  # Also inside what was text.

    @cached_property
    def own_schema(self) -> Table:
        return strict_schema(self.plugin.i18n.resolve(self.handler.input_schema))

    @cached_property
    def mcp_schema(self) -> Table:
        """One that names its dialect is meant for clients that read all of JSON Schema."""
        declared: Table = self.plugin.i18n.resolve(self.handler.input_schema)
        is_whole = isinstance(declared.get("$schema"), str) and declared.get("type") == "object"
        # A client refuses the whole list of tools if one's root is malformed.
        is_sound = _has_sound_root(declared) and b"x-mcp-header" not in to_json(declared)
        return declared if is_whole and is_sound and not self._has_aliases else self.schema

    @cached_property
    def output_schema(self) -> Table | None:
        entry = self.plugin.report.handlers.get((ENTRY, self.entry_id), self.handler)
        declared = entry.llm_result_schema
        return output_schema(declared, entry.llm_result_fields) if declared else None

    @cached_property
    def _has_aliases(self) -> bool:
        return self.schema != self.own_schema


def tools_of(plugins: Iterable[Plugin], character: str) -> list[Tool]:
    """Give stopped plugins too, so that a name does not change with what is running."""
    tools = [tool for plugin in plugins for tool in _exposed(plugin, character)]
    claims = Counter([SEARCH_TOOL_NAME, *(tool.name for tool in tools)])
    for tool in tools:
        if claims[tool.name] > 1 or not VALID_NAME.fullmatch(tool.name):
            tool.name = _safe_name(tool)
    return tools


def _exposed(plugin: Plugin, character: str) -> Iterator[Tool]:
    handlers = list(plugin.entries())
    llm_tools = [each for each in handlers if each.tool and each.tool.role in (None, "", character)]
    tool_methods = {each.method for each in llm_tools if each.method}
    is_passive = plugin.manifest is not None and plugin.manifest.plugin.passive

    filtering_twins = {}
    for entry in (each for each in handlers if each.tool is None):
        if entry.method in tool_methods and not entry.dynamic:
            if entry.llm_result_fields:
                filtering_twins[entry.method] = entry.id
        elif not (is_passive or _is_hidden(entry)):
            yield Tool(f"{plugin.id}__{entry.id}", plugin, entry, entry.id)
    for each in llm_tools:
        assert each.tool is not None
        # A method that is both runs as the entry if that has llm_result_fields, so they apply.
        yield Tool(each.tool.name, plugin, each, filtering_twins.get(each.method, each.id))


def _has_sound_root(schema: Table) -> bool:
    properties, required = schema.get("properties", {}), schema.get("required", [])
    return (
        isinstance(properties, dict)
        and all(isinstance(each, dict) for each in properties.values())
        and isinstance(required, list)
        and all(isinstance(each, str) for each in required)
    )


def _is_hidden(entry: HandlerInfo) -> bool:
    flags = entry.metadata
    return bool(flags.get("agent_hidden")) or any(flags.get(f) is False for f in _EXPOSURE_FLAGS)


def _safe_name(tool: Tool) -> str:
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", f"{tool.plugin.id}__{tool.own_name}")
    digest = hashlib.sha256(f"{tool.plugin.id}:{tool.handler.id}".encode()).hexdigest()
    return f"{re.sub(r'^(?=[0-9-])', '_', readable)[:53]}_{digest[:10]}"
