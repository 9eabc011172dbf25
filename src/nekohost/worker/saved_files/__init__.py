"""For a plugin that saves a file through `data_path()`, and loads it from `data/` beside its code.

Older N.E.K.O releases had one folder for both. Such a plugin is compiled with the second path led
to the first. A link or a copy would put the user's data among the code, perhaps in a git checkout.
"""

import ast
import marshal
import os
import re
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any, cast

from nekohost.support.atomic_write import make_folder, replace_file
from nekohost.support.sources import read_sources
from nekohost.worker.source_cache import remembered

_REDIRECT = "__saved_file__"
_NAMES_DATA = re.compile(rb"""(/\s*|(join|joinpath|Path)\(.*)["']data["'/]""")


class SavedFiles:
    def __init__(self, folder: Path, data: Path) -> None:
        self._beside_code = folder / "data"
        self._data = data
        # Compiled code holds its file's path, so the question names the folder.
        question = f"saved files in {folder}"
        self._saved, self._compiled = remembered(folder, question, lambda: _analyse(folder))

    def code_for(self, path: str, namespace: dict[str, Any]) -> CodeType | None:
        """The code to run in a module's `namespace`, or None to import it as it is."""
        if (compiled := self._compiled.get(str(Path(path)))) is None:
            return None
        namespace[_REDIRECT] = self._redirect
        return cast(CodeType, marshal.loads(bytes.fromhex(compiled)))

    def _redirect(self, path: Any) -> Any:
        """The file that the plugin came with is the first content of the saved one."""
        if not isinstance(path, str | Path):
            return path
        shipped, beside_code = Path(path).resolve(), self._beside_code.resolve()
        if not shipped.is_relative_to(beside_code) or shipped.is_dir():
            return path
        name = shipped.relative_to(beside_code)
        saved = self._data / name
        if not saved.exists():
            if name.as_posix() not in self._saved:
                return path  # Its name is computed, and it may be one that is never saved.
            make_folder(saved.parent)
            if shipped.exists():
                replace_file(saved, shipped.read_bytes())
        return os.fspath(saved) if isinstance(path, str) else saved


def _analyse(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The names that the plugin saves, and the new code of each file that has a misled path."""
    sources = read_sources(folder)
    saving = {path for path, source in sources.items() if b"data_path" in source}
    loading = {path for path, source in sources.items() if saving and _NAMES_DATA.search(source)}
    if not loading:
        return [], {}
    from nekohost.support.syntax_trees import parse_python
    from nekohost.worker.saved_files.paths import PathUses

    trees = {str(path): parse_python(sources[path]) for path in sorted(saving | loading)}
    uses = PathUses(trees.values(), b"\n".join(sources.values()))
    misled, compiled = uses.misled(), {}
    for path, tree in trees.items():
        if misled and not misled.isdisjoint(ast.walk(tree)):
            redirected = ast.fix_missing_locations(_Redirecting(misled).visit(tree))
            with suppress(SyntaxError):  # Importing the file says so, if the plugin ever does.
                code = compile(redirected, path, "exec", dont_inherit=True)
                compiled[path] = marshal.dumps(code).hex()
    return sorted(uses.saved), compiled


class _Redirecting(ast.NodeTransformer):
    def __init__(self, paths: set[ast.expr]) -> None:
        self._paths = paths

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr) and node in self._paths:
            return ast.copy_location(ast.Call(ast.Name(_REDIRECT, ast.Load()), [node], []), node)
        return self.generic_visit(node)
