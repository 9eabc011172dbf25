"""Checks decorated methods: what the SDK would refuse, and what only nekohost would run."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

from nekohost.cli.author.checks.findings import Findings

_LIFECYCLE_IDS = ("startup", "shutdown", "config_change", "freeze", "unfreeze", "reload")
_HOOKS = {"hook", "before_entry", "after_entry", "around_entry", "replace_entry"}
_HANDLERS = {"plugin_entry", "lifecycle", "timer_interval", "message", "custom_event", "on_event"}
_ALIASES = {"entry": "plugin_entry", "timer": "timer_interval", "event": "on_event"}
_RESULT_OPTIONS = ("llm_result_fields", "llm_result_model", "fields")
_JSON_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_OLD_PUSH_FIELDS = {"message_type", "content", "description", "binary_data", "binary_url"}
_LONGEST_RUN_ON_NEKO = 300

_Method = ast.FunctionDef | ast.AsyncFunctionDef


def decorator_name(node: ast.expr) -> str:
    """The last part of its dotted name, with the aliases on the `plugin` object resolved."""
    match node.func if isinstance(node, ast.Call) else node:
        case ast.Attribute(value=ast.Name(id="plugin"), attr=name):
            return _ALIASES.get(name, name)
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""


def check_handlers(findings: Findings, file: Path, tree: ast.Module) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.ClassDef():
                _check_class(findings, file, node)
            case ast.Attribute(value=ast.Attribute(attr="ctx"), attr="locale"):
                findings.only_here(
                    file, node.lineno, "ctx.locale. N.E.K.O has utils.language_utils"
                )
            case ast.Call(func=ast.Name(id="breakpoint")):
                findings.warn(file, node.lineno, "breakpoint() is still here. Remove it to release")
            case ast.Call(func=ast.Attribute(attr="push_message")):
                if old := sorted(_OLD_PUSH_FIELDS & {each.arg for each in node.keywords}):
                    message = f"push_message({old[0]}=...) is the old form. Pass parts=[...]"
                    findings.warn(file, node.lineno, message)
                _check_parts(findings, file, node)


def _check_class(findings: Findings, file: Path, definition: ast.ClassDef) -> None:
    entry_lines: dict[str, int] = {}
    for method in definition.body:
        if not isinstance(method, _Method):
            continue
        for decorator in method.decorator_list:
            name = decorator_name(decorator)
            if name not in _HANDLERS | _HOOKS | {"llm_tool"} or not _may_be_ours(decorator):
                continue
            if not isinstance(decorator, ast.Call):
                findings.error(file, decorator.lineno, f"@{name} needs parentheses")
                continue
            handler = _Handler(findings, file, method, decorator, name)
            handler.check()
            if name == "plugin_entry" and isinstance(entry_id := handler.id, str):
                first = entry_lines.setdefault(entry_id, decorator.lineno)
                if first != decorator.lineno:
                    handler.warn(f"the entry id {entry_id!r} is also used at line {first}")


def _may_be_ours(decorator: ast.expr) -> bool:
    """False for the likes of `@bot.message(...)`, which belong to another library."""
    called = ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator)
    return called.rpartition(".")[0].rpartition(".")[2] in ("", "plugin", "sdk")


def _check_parts(findings: Findings, file: Path, call: ast.Call) -> None:
    for node in ast.walk(call):
        if isinstance(node, ast.Dict):
            pairs = zip(map(_literal, node.keys), map(_literal, node.values), strict=True)
            if any(key == "type" and value in ("audio", "video") for key, value in pairs):
                findings.only_here(file, node.lineno, "audio and video parts play in the chat")


def _literal(node: ast.expr | None) -> object:
    """The value that is written out, or the node itself if it is computed."""
    try:
        return node and ast.literal_eval(node)
    except (ValueError, TypeError):
        return node


@dataclass(frozen=True)
class _Handler:
    findings: Findings
    file: Path
    method: _Method
    decorator: ast.Call
    name: str

    @property
    def options(self) -> dict[str | None, object]:
        """The decorator's keywords. The key None stands for `**more`."""
        given = {each.arg: _literal(each.value) for each in self.decorator.keywords}
        return {key: value for key, value in given.items() if value is not None}

    @property
    def id(self) -> object:
        return self.options.get("id", self.method.name)

    def error(self, message: str) -> None:
        self.findings.error(self.file, self.decorator.lineno, message)

    def warn(self, message: str) -> None:
        self.findings.warn(self.file, self.decorator.lineno, message)

    def only_here(self, what: str, node: ast.expr | None = None) -> None:
        self.findings.only_here(self.file, (node or self.decorator).lineno, what)

    def check(self) -> None:
        if self.name in _HOOKS:
            self.only_here(f"@{self.name} runs. N.E.K.O records hooks and never runs them")
        elif self.decorator.args:
            self.error(f"@{self.name} takes keyword arguments only, such as id=...")
            return
        elif self.name in _HANDLERS and self.method.name.startswith("_"):
            self.only_here(f"the handler {self.method.name}. N.E.K.O skips names starting with _")
        if self.name in ("lifecycle", "timer_interval", "message", "custom_event"):
            self._require("id")
        for key in ("input_schema", "parameters"):
            self._check_schema(key)
        match self.name:
            case "plugin_entry":
                self._check_entry()
            case "lifecycle":
                self._check_lifecycle()
            case "timer_interval":
                self._check_timer()
            case "message":
                self.only_here("@message gets the user's chat messages. N.E.K.O sends it none")

    def _require(self, key: str) -> None:
        if self.options.keys().isdisjoint((key, None)):
            self.error(f"@{self.name} needs {key}=...")

    def _check_entry(self) -> None:
        options, parameters = self.options, self.method.args
        if "input_schema" in options and "params" in options:
            self.error("give input_schema or params, not both")
        if len(options.keys() & _RESULT_OPTIONS) > 1:
            self.error(f"give only one of {', '.join(_RESULT_OPTIONS)}")
        if isinstance(self.id, str) and not re.fullmatch(r"[\w.-]+", self.id):
            self.warn(f"the entry id {self.id!r} should be letters, digits, '_', '.' and '-'")
        if isinstance(self.method, ast.FunctionDef):
            self.only_here(f"the sync entry {self.method.name}. N.E.K.O needs `async def`")
        names = {each.arg for each in parameters.args + parameters.kwonlyargs}
        if (
            not parameters.kwarg
            and "params" not in options
            and names.isdisjoint(("_ctx", "params"))
        ):
            self.only_here(f"{self.method.name} without `**_`. N.E.K.O passes it `_ctx` regardless")
        timeout = options.get("timeout")
        if isinstance(timeout, int | float) and timeout > _LONGEST_RUN_ON_NEKO:
            self.only_here(f"a timeout of {timeout} s. N.E.K.O ends a run after 300 s")

    def _check_lifecycle(self) -> None:
        given = self.options.get("id")
        if isinstance(given, str) and given.strip() not in _LIFECYCLE_IDS:
            self.error(f"the lifecycle id {given!r} is not one of {', '.join(_LIFECYCLE_IDS)}")
        for node in ast.walk(self.method):
            match node:
                case ast.Attribute(attr="upload", value=ast.Attribute(attr="images")):
                    self.only_here("images.upload in a lifecycle handler", node)
                case ast.Attribute(attr="create_task" | "ensure_future") if given == "startup":
                    self.only_here("a task outlives startup. N.E.K.O cancels it on return", node)

    def _check_timer(self) -> None:
        self._require("seconds")
        if "setting" in self.options:
            self.only_here("a timer's setting. In N.E.K.O the plugin would not load")
        seconds = self.options.get("seconds", 1)
        if isinstance(seconds, ast.AST) or (isinstance(seconds, float) and seconds > 0):
            self.only_here("these timer seconds. N.E.K.O's check wants a literal whole number")
        elif not isinstance(seconds, int) or seconds <= 0:
            self.error(f"seconds is {seconds!r}. It must be a number over 0")

    def _check_schema(self, key: str) -> None:
        schema = self.options.get(key)
        if schema is None or isinstance(schema, ast.AST):
            return
        if not isinstance(schema, dict) or schema.get("type", "object") != "object":
            self.error(f'{key} must be a JSON Schema of "type": "object"')
            return
        properties, required = schema.get("properties", {}), schema.get("required", [])
        if not isinstance(properties, dict) or not isinstance(required, list | tuple):
            self.error(f"in {key}, properties must be a dict and required a list")
            return
        for name, shape in properties.items():
            types = shape.get("type", []) if isinstance(shape, dict) else None
            if any(t not in _JSON_TYPES for t in (types if isinstance(types, list) else [types])):
                self.error(f"in {key}, {name!r} needs a type out of {', '.join(_JSON_TYPES)}")
        for name in required:
            if name not in list(properties):
                self.warn(f"{key} requires {name!r}, which is not among its properties")
