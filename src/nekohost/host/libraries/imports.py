"""What a plugin's source imports, found without running it."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nekohost.host.libraries.shipped import NEEDED_BY_INTERNALS, SHIPPED, shipped_module
from nekohost.host.libraries.source_survey import survey
from nekohost.support.syntax_trees import parse_python

_SHIPPED_WORDS = {module.partition(".")[0].encode() for module in SHIPPED} | {
    module.rpartition(".")[2].encode() for module in NEEDED_BY_INTERNALS
}


class Import(NamedTuple):
    name: str
    """Dotted, down to the imported member; a relative import keeps its leading dots."""
    line: int
    unconditional: bool
    """At the top of its module, outside any function, `try` or `if`."""


def imports_of(source: bytes) -> Iterator[Import]:
    """Like `imports_in`, but quicker: most nodes are expressions, where few files import."""
    has_calls = b"import_module" in source or b"__import__" in source
    return imports_in(parse_python(source), skipping=() if has_calls else (ast.expr,))


def imports_in(tree: ast.Module, skipping: tuple[type[ast.AST], ...] = ()) -> Iterator[Import]:
    """Every import that can run, `importlib.import_module("literal")` included."""
    pending: list[tuple[ast.AST, bool]] = [(node, True) for node in tree.body]
    while pending:
        node, at_top = pending.pop()
        match node:
            case ast.Import(names=names):
                yield from (Import(alias.name, node.lineno, at_top) for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                prefix = "." * level + (f"{module}." if module else "")
                yield from (Import(prefix + alias.name, node.lineno, at_top) for alias in names)
            case ast.Call(
                func=ast.Name(id="import_module" | "__import__")
                | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(name)), *_],
            ):
                yield Import(name, node.lineno, False)
            case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                pending += [(child, False) for child in node.orelse]
            case _:
                children = ast.iter_child_nodes(node)
                pending += [(each, False) for each in children if not isinstance(each, skipping)]


def import_words(source: bytes) -> set[bytes]:
    """The words on the lines that mention an import: a quick superset of the modules named."""
    lines = b" ".join(line for line in source.splitlines() if b"import" in line)
    return set(re.findall(rb"\w+", lines))


def shipped_imports(folder: Path) -> set[str]:
    """The modules of `SHIPPED` that the plugin imports anywhere."""
    return set[str]().union(*survey(folder, _shipped_imports_in))


def imports_at_load(folder: Path, entry_module: str) -> Iterator[tuple[Path, Import]]:
    """The imports that are sure to run when `entry_module` is imported, each with its file."""
    seen: set[Path] = set()
    pending = list(own_modules(folder, folder, entry_module))
    while pending:
        file = pending.pop()
        if file in seen:
            continue
        seen.add(file)
        for found in imports_of(file.read_bytes()):
            if found.unconditional:
                yield file, found
                pending += own_modules(folder, file.parent, found.name)


def own_modules(folder: Path, package: Path, name: str) -> Iterator[Path]:
    """The plugin's files that run, outermost first, when a module in `package` imports `name`."""
    if own := re.fullmatch(r"(?:plugin\.)?plugins\.[^.]+\.?(.*)", name):
        place, below = folder, own[1]
    elif name.startswith("."):
        below = name.lstrip(".")
        place = Path(os.path.normpath(package.joinpath(*[".."] * (len(name) - len(below) - 1))))
    else:
        return
    candidates = [place / "__init__.py"]
    for part in filter(None, below.split(".")):
        candidates += [place / f"{part}.py", place / part / "__init__.py"]
        place /= part
    yield from filter(Path.is_file, candidates)


def _shipped_imports_in(source: bytes) -> frozenset[str]:
    # Parsing is a hundred times slower than this search, and few files need it.
    if _SHIPPED_WORDS.isdisjoint(import_words(source)):
        return frozenset()
    names = [found.name for found in imports_of(source)]
    names += [
        needed
        for internal, needed in NEEDED_BY_INTERNALS.items()
        if any(f"{name}.".startswith(f"{internal}.") for name in names)
    ]
    return frozenset(filter(None, map(shipped_module, names)))
