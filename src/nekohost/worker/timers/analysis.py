"""Telling from a plugin's source whether a timer was written for a thread of its own.

Functions and attributes are known by their last name alone, so namesakes count as one.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from nekohost.support.sources import read_sources
from nekohost.support.syntax_trees import parse_python
from nekohost.worker.source import Function, assignments, last_name, nodes_in

_BLOCKING = re.compile(
    r"time\.sleep|os\.system|select\.select|socket\.(create_connection|getaddrinfo|gethostbyname)"
    r"|subprocess\.(run|call|check_\w+|get\w*output)|urllib\.request\.url(open|retrieve)"
    r"|(requests|httpx)\.(get|post|put|patch|delete|head|request|stream|Session|Client)"
    r"|(http\.client|smtplib|imaplib|poplib|ftplib)\.[A-Z]\w+|feedparser\.parse"
)
_BLOCKING_METHODS = ("wait", "communicate", "recv", "recvfrom", "sendall", "accept")
_THREAD_LOCK = re.compile(r"threading\.(R?Lock|Condition|(Bounded)?Semaphore)")
_NAMED_AS_LOCK = re.compile(r"(.*_)?(r?lock|mutex)", re.IGNORECASE)
_TIED_TO_LOOP = re.compile(r"asyncio\.[A-Z]\w+|sqlite3\.connect|threading\.local")
_USES_LOOP = {"create_task", "ensure_future", "call_soon", "call_later", "call_at"}
_WAKES_A_TASK = {"cancel", "set_result", "set_exception", "put_nowait", "get_nowait"}
_WORKS_ON_ANY_LOOP = re.compile(
    r"asyncio\.(sleep|to_thread)|.*\.run_in_executor|httpx\.AsyncClient|aiohttp\.ClientSession"
    r"|self\.(store|config|db|plugins|ctx|bus|system_info)\..+|self\.finish"
)


@dataclass
class _Facts:
    """Of the functions that have one name."""

    is_async: bool = False
    is_decorated: bool = False
    mentions: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    blocking_calls: set[str] = field(default_factory=set)
    awaits: set[str] = field(default_factory=set)
    """Less what works on any loop."""


class TimerAnalysis:
    def __init__(self, folder: Path) -> None:
        self._functions = defaultdict[str, _Facts](_Facts)
        self._thread_locks: set[str] = set()
        self._held_across_await: set[str] = set()
        self._tied_to_loop = _USES_LOOP | _WAKES_A_TASK
        self._blocking_clients: set[str] = set()
        for source in read_sources(folder).values():
            self._read(parse_python(source), {})

    def reason_for_thread(self, timer: str) -> str | None:
        """None if it belongs on the lasting loop."""
        mentioned = self._reach([timer], lambda facts: facts.mentions)
        if lock := min(mentioned & self._contended_locks(timer), default=None):
            return f"the thread lock {lock} is held across an await"
        if self._shares_loop(mentioned):
            return None
        for name in sorted(self._reach([timer], lambda facts: facts.calls)):
            if name in self._blocking_clients:
                return f"{name} blocks"
            if name in self._functions and (calls := self._functions[name].blocking_calls):
                return f"{min(calls)} blocks"
        return None

    def _contended_locks(self, timer: str) -> set[str]:
        """Those that are held across an await, and that other async code takes too."""
        helpers = self._reach([timer], lambda facts: facts.calls)
        others = {
            name
            for name, facts in self._functions.items()
            if facts.is_async and (facts.is_decorated or name not in helpers)
        }
        taken = self._reach(others - {timer}, lambda facts: facts.mentions)
        held = self._reach(self._held_across_await, lambda facts: facts.mentions)
        return self._thread_locks & held & taken

    def _shares_loop(self, mentioned: set[str]) -> bool:
        """When in doubt it does: an await of something unknown may be of a shared client."""
        reached = (self._functions[name] for name in mentioned & self._functions.keys())
        awaited = {name for facts in reached for name in facts.awaits}
        own = {name for name, facts in self._functions.items() if facts.is_async}
        return bool(mentioned & self._tied_to_loop or awaited - own)

    def _reach(self, start: Iterable[str], step: Callable[[_Facts], set[str]]) -> set[str]:
        found = set(start)
        waiting = list(found)
        while waiting:
            if facts := self._functions.get(waiting.pop()):
                waiting += (new := step(facts) - found)
                found |= new
        return found

    def _read(self, scope: ast.AST, imports: dict[str, str]) -> None:
        nodes = list(nodes_in(scope))
        imports = imports | _imports(nodes)
        for target, value in assignments(nodes):
            if isinstance(value, ast.Call) and (name := last_name(target)):
                for maker in (value, *value.args, *(each.value for each in value.keywords)):
                    self._note_assignment(name, _dotted(maker, imports))  # Or its factory.
        if isinstance(scope, Function):
            self._note_function(scope, nodes, imports)
        for node in nodes:
            if isinstance(node, Function):
                self._read(node, imports)

    def _note_assignment(self, name: str, made: str) -> None:
        if _THREAD_LOCK.fullmatch(made):
            self._thread_locks.add(name)
        elif _TIED_TO_LOOP.fullmatch(made):
            self._tied_to_loop.add(name)
        elif made in ("requests.Session", "httpx.Client"):
            self._blocking_clients.add(name)

    def _note_function(
        self, function: Function, nodes: list[ast.AST], imports: dict[str, str]
    ) -> None:
        facts = self._functions[function.name]
        facts.is_async |= isinstance(function, ast.AsyncFunctionDef)
        facts.is_decorated |= bool(function.decorator_list)
        facts.calls |= set(map(last_name, function.decorator_list))
        run_elsewhere: set[ast.AST] = set()
        own_clients: set[str] = set()
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute):
                facts.mentions.add(last_name(node))
            elif isinstance(node, ast.Lambda):
                run_elsewhere.update(ast.walk(node))
            elif isinstance(node, ast.With):
                self._note_holding([each.context_expr for each in node.items], node)
            elif isinstance(node, ast.Call) and node not in run_elsewhere:
                facts.calls.add(last_name(node))
                if isinstance(node.func, ast.Attribute):
                    facts.calls.add(last_name(node.func.value))
                    if node.func.attr == "acquire":
                        self._note_holding([node.func.value], function)
                if _blocks(node, name := _dotted(node, imports)):
                    facts.blocking_calls.add(name)
            for awaited, alias in _awaited_by(node):
                name = _dotted(awaited, imports)
                if _WORKS_ON_ANY_LOOP.fullmatch(name) or name.partition(".")[0] in own_clients:
                    own_clients.update([alias] if alias else [])
                else:
                    facts.awaits.add(name if _is_on_attribute(name) else last_name(awaited))
                facts.calls.add(last_name(awaited))
                run_elsewhere.add(awaited)

    def _note_holding(self, held: list[ast.expr], block: ast.AST) -> None:
        if any(map(_awaited_by, nodes_in(block))):
            self._held_across_await.update(names := set(map(last_name, held)))
            self._thread_locks.update(filter(_NAMED_AS_LOCK.fullmatch, names))


def _is_on_attribute(dotted: str) -> bool:
    """`self.client.get` may be a library's, although the plugin has a `get` of its own."""
    return dotted.count(".") > 1


def _blocks(call: ast.Call, dotted: str) -> bool:
    method = last_name(call) if isinstance(call.func, ast.Attribute) else ""
    if not call.args and (method == "join" or (method == "get" and call.keywords)):
        return True  # Of a thread and a queue, not of a string and a dict.
    return method in _BLOCKING_METHODS or bool(_BLOCKING.fullmatch(dotted))


def _awaited_by(node: ast.AST) -> list[tuple[ast.expr, str]]:
    """Each with the name that `as` gives it, if any."""
    match node:
        case ast.Await(value=awaited) | ast.AsyncFor(iter=awaited):
            return [(awaited, "")]
        case ast.comprehension(iter=awaited, is_async=1):
            return [(awaited, "")]
        case ast.AsyncWith(items=items):
            return [(it.context_expr, last_name(it.optional_vars or it)) for it in items]
    return []


def _imports(nodes: list[ast.AST]) -> dict[str, str]:
    imports: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) and node.module else ""
            imports |= {each.asname or each.name: prefix + each.name for each in node.names}
    return imports


def _dotted(node: ast.AST, imports: dict[str, str]) -> str:
    match node:
        case ast.Name(id=name):
            return imports.get(name, name)
        case ast.Attribute(value=owner, attr=name):
            return f"{_dotted(owner, imports)}.{name}"
        case ast.Call(func=inner):
            return _dotted(inner, imports)
    return ""
