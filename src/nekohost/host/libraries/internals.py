"""The parts of N.E.K.O that a plugin imports and nekohost lacks, found without running it."""

import re
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from nekohost.host.libraries.imports import Import, parse_imports, source_files
from nekohost.wire.neko_internals import APPLICATION_PACKAGES, is_lacking

# Parsing is far slower than this search, and few files need it.
_PACKAGES = "|".join(APPLICATION_PACKAGES).encode()
_MAY_IMPORT_ONE = re.compile(rb"""[\s,'"](?!plugin\.sdk\.plugin\b)(%b)\b""" % _PACKAGES)


def lacking_imports(folder: Path) -> Iterator[tuple[Path, Import]]:
    """Guarded imports too: the plugin goes without some feature there."""
    for file in source_files(folder):
        source = file.read_bytes()
        lines = (line for line in source.splitlines() if b"import" in line)
        for found in parse_imports(source) if any(map(_MAY_IMPORT_ONE.search, lines)) else ():
            if is_lacking(found.name) and not _means_own_module(found, folder, file):
                yield file, found


def _means_own_module(found: Import, folder: Path, file: Path) -> bool:
    top = found.name.partition(".")[0]
    own = top != "plugin" and PathFinder.find_spec(top, [str(file.parent), str(folder)])
    return bool(own and own.origin)
