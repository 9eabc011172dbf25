"""The parts of N.E.K.O that a plugin uses and nekohost lacks, found without running it."""

import ast
import re
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from nekohost.host.libraries.imports import imports_of
from nekohost.support.sources import is_in_any, read_sources
from nekohost.support.syntax_trees import parse_python
from nekohost.wire.neko_internals import (
    ANSWERED_ROUTES,
    APPLICATION_PACKAGES,
    LACKING_ON_CTX,
    ROUTE_GROUPS,
    SERVER_PORTS,
    is_lacking,
)

_PORTS = "|".join(map(str, SERVER_PORTS.values()))
_NAMES_A_SERVER = re.compile(rf"\b({_PORTS})\b|{'|'.join(SERVER_PORTS)}".encode())
_ROUTE = re.compile(rf"(?:http://[\w.]+:(?:{_PORTS}))?(/api/(?:{ROUTE_GROUPS})(?![\w-])[\w/-]*)")

# Parsing is far slower than these searches, and few files need it.
_PACKAGES = "|".join(APPLICATION_PACKAGES).encode()
_MAY_IMPORT_ONE = re.compile(rb"""[\s,'"](?!plugin\.sdk\.plugin\b)(%b)\b""" % _PACKAGES)
_MAY_USE_A_MEMBER = re.compile(rf"ctx\.({'|'.join(LACKING_ON_CTX)})\b".encode())


class Use(NamedTuple):
    file: Path
    line: int
    name: str
    """Such as `main_logic.tts`, `/api/vmc/enable` or `ctx.reply_tail`."""


def lacking_uses(folder: Path) -> Iterator[Use]:
    """Those in a `try` too: the plugin goes without some feature there."""
    sources = read_sources(folder)
    asks_a_server = is_in_any(_NAMES_A_SERVER, sources.values())
    for file, source in sources.items():
        import_lines = (line for line in source.splitlines() if b"import" in line)
        if any(map(_MAY_IMPORT_ONE.search, import_lines)):
            yield from _imports(file, source, folder)
        if asks_a_server and b"/api/" in source:
            yield from _routes(file, parse_python(source))
        if _MAY_USE_A_MEMBER.search(source):
            yield from _ctx_members(file, parse_python(source))


def _imports(file: Path, source: bytes, folder: Path) -> Iterator[Use]:
    for found in imports_of(source):
        if is_lacking(found.name) and not _means_own_module(found.name, folder, file):
            yield Use(file, found.line, found.name)


def _means_own_module(imported: str, folder: Path, file: Path) -> bool:
    top = imported.partition(".")[0]
    own = top != "plugin" and PathFinder.find_spec(top, [str(file.parent), str(folder)])
    return bool(own and own.origin)


def _routes(file: Path, tree: ast.Module) -> Iterator[Use]:
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(text)) if found := _ROUTE.match(text):
                if (route := found[1].rstrip("/")) not in ANSWERED_ROUTES:
                    yield Use(file, node.lineno, route)


def _ctx_members(file: Path, tree: ast.Module) -> Iterator[Use]:
    """Not those that the file tests for, or gives a value itself."""
    used, expected_to_lack = [], set()
    for node in ast.walk(tree):
        match node:
            case (
                ast.Call(
                    func=ast.Name(id="getattr" | "hasattr"), args=[_, ast.Constant(value=name), *_]
                )
                | ast.Attribute(ctx=ast.Store(), attr=name)
            ):
                expected_to_lack.add(name)
            case ast.Attribute(
                value=ast.Name(id="ctx") | ast.Attribute(attr="ctx" | "_ctx" | "_host_ctx")
            ) if node.attr in LACKING_ON_CTX:
                used.append(node)
    for node in used:
        if node.attr not in expected_to_lack:
            yield Use(file, node.lineno, f"ctx.{node.attr}")
