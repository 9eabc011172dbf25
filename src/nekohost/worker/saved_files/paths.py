"""Finding in a plugin's source the files that it saves in one folder and loads from another."""

import ast
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from nekohost.worker.source import Function, assignments, last_name, nodes_in

_CODE_ROOTS = ("__file__", "plugin_dir", "config_dir")
_JOINING_METHODS = ("joinpath", "resolve", "absolute")
_JOINING_FUNCTIONS = ("Path", "str", "fspath", "join", "abspath", "realpath", "normpath")
_NOT_READING = re.compile(r".*(write|save|dump).*|replace|parent|dirname|with_\w+|chmod|unlink")
_LOGGING = ("debug", "info", "warning", "error", "exception")


class _Place(NamedTuple):
    root: Literal["code", "data"]
    name: str = ""
    """Below the root, with `*` for what is computed."""


class PathUses:
    """A plugin that reads its saved file, or names both files at once, knows that they are two."""

    def __init__(self, trees: Iterable[ast.Module], all_source: bytes) -> None:
        self.saved: set[str] = set()
        self._kept_apart: set[str] = set()
        self._beside_code: dict[ast.expr, str] = {}
        self._lasting: dict[str, _Place] = {}
        scopes: list[ast.AST] = list(trees)
        nodes = {}
        for scope in scopes:
            nodes[scope] = list(nodes_in(scope))
            scopes += [node for node in nodes[scope] if isinstance(node, Function)]
        for scope in scopes:  # A name may be used above its definition.
            self._learn_names(scope, nodes[scope])
        for scope in scopes:
            self._note_uses(scope, self._learn_names(scope, nodes[scope]), all_source)

    def misled(self) -> set[ast.expr]:
        """The paths into `data/` beside the code that mean a saved file."""
        return {
            path
            for path, name in self._beside_code.items()
            if _builds_path(path)
            and _matches(name, self.saved)
            and not _matches(name, self._kept_apart)
        }

    def _learn_names(self, scope: ast.AST, nodes: list[ast.AST]) -> Mapping[str, _Place]:
        names = ChainMap({}, self._lasting)
        for target, value in assignments(nodes):
            if isinstance(target, ast.Name | ast.Attribute) and (place := _place(value, names)):
                is_local = isinstance(scope, Function) and isinstance(target, ast.Name)
                (names if is_local else self._lasting)[last_name(target)] = place
        if isinstance(scope, Function):
            for node in nodes:
                if isinstance(node, ast.Return) and (place := _place(node.value, names)):
                    self._lasting[scope.name] = place
        return names

    def _note_uses(self, scope: ast.AST, names: Mapping[str, _Place], all_source: bytes) -> None:
        saved, beside_code = set(), {}
        waiting: list[tuple[ast.AST, ast.AST]] = [(it, scope) for it in ast.iter_child_nodes(scope)]
        parents = {}
        for node, parent in waiting:
            parents[node] = parent
            place = _place(node, names)
            if place is None:
                if not isinstance(node, Function):
                    waiting += [(child, node) for child in ast.iter_child_nodes(node)]
            elif not isinstance(node, ast.expr) or _is_target(node):
                continue
            elif place.root == "data":
                saved.add(place.name)
                if _may_read(parent, parents.get(parent)) and _is_used(scope, all_source):
                    self._kept_apart.add(place.name)
            elif place.name.startswith("data/"):
                beside_code[node] = place.name.removeprefix("data/")
        self._kept_apart |= {name for name in beside_code.values() if _matches(name, saved)}
        self._beside_code |= beside_code
        self.saved |= saved


def _matches(name: str, others: set[str]) -> bool:
    return any(fnmatchcase(name, it) or fnmatchcase(it, name) for it in others if it)


def _builds_path(node: ast.expr) -> bool:
    """A name is not redirected: it already holds the right path, or is a namesake's."""
    if isinstance(node, ast.Call):
        return last_name(node) in (*_JOINING_METHODS, *_JOINING_FUNCTIONS)
    return isinstance(node, ast.BinOp)


def _is_target(node: ast.expr) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def _is_used(scope: ast.AST, all_source: bytes) -> bool:
    """A loader that nothing calls any more is often left beside the one that replaced it."""
    if not isinstance(scope, Function) or scope.decorator_list or scope.name.startswith("__"):
        return True
    return all_source.count(scope.name.encode()) > 1


def _may_read(user: ast.AST, outer: ast.AST | None) -> bool:
    """`user` is the node that a path is a child of, and `outer` is the next one up."""
    match user:
        case ast.Assign() | ast.AnnAssign() | ast.Return() | ast.FormattedValue():
            return False
        case ast.Attribute(attr="open") if isinstance(outer, ast.Call):
            return not _opens_to_write(outer)
        case ast.Attribute(attr=name):
            return not _NOT_READING.fullmatch(name)
        case ast.Call(args=[first, *_]) if last_name(user) == "to_thread":
            return not _NOT_READING.fullmatch(last_name(first))
        case ast.Call() if last_name(user) == "open":
            return not _opens_to_write(user)
        case ast.Call():
            return not (_NOT_READING.fullmatch(last_name(user)) or last_name(user) in _LOGGING)
    return True


def _opens_to_write(call: ast.Call) -> bool:
    arguments = (*call.args, *(each.value for each in call.keywords))
    return any(re.fullmatch("[wax][bt]?", _pattern(each)) for each in arguments)


def _place(node: ast.AST | None, names: Mapping[str, _Place]) -> _Place | None:
    match node:
        case ast.BinOp(left=base, op=ast.Div(), right=part):
            return _joined(_place(base, names), [part])
        case ast.Call(func=ast.Attribute(attr="data_path"), args=parts):
            return _joined(_Place("data"), parts)
        case ast.Call(func=ast.Attribute(value=base, attr=name)) if name in _JOINING_METHODS:
            return _joined(_place(base, names), node.args)
        case ast.Call(args=[base, *parts]) if last_name(node) in _JOINING_FUNCTIONS:
            return _joined(_place(base, names), parts)
        case ast.Call(args=[base]) if last_name(node) == "dirname":
            return _above(_place(base, names))
        case ast.Attribute(value=base, attr="parent"):
            return _above(_place(base, names))
        case ast.Subscript(value=ast.Attribute(value=base, attr="parents")):
            return _above(_place(base, names))
        case ast.Name() | ast.Attribute() | ast.Call(func=ast.Name() | ast.Attribute()):
            name = last_name(node)
            return _Place("code") if name in _CODE_ROOTS else names.get(name)
    return None


def _above(place: _Place | None) -> _Place | None:
    """How far up the plugin's folder is, is checked when the path has been made."""
    return place if place == _Place("code") else None


def _joined(place: _Place | None, parts: list[ast.expr]) -> _Place | None:
    if place is None:
        return None
    return place._replace(name="/".join([place.name, *map(_pattern, parts)]).strip("/"))


def _pattern(part: ast.expr) -> str:
    match part:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=pieces):
            return "".join(map(_pattern, pieces))
    return "*"
