"""The files behind a TSX or Markdown surface. The browser compiles and links them."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from nekohost.host.surfaces.declarations import Surface
from nekohost.host.surfaces.files import PluginFiles
from nekohost.support.errors import Code, HostError
from nekohost.wire.messages import Table

LOCALE = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,15}")
_SUFFIXES = (".tsx", ".ts", ".jsx", ".js")
_ENDINGS = ("", *_SUFFIXES, *(f"/index{suffix}" for suffix in _SUFFIXES))
# Every quoted relative path. One that is no import costs only its transfer, and an import that
# names no file is reported by the browser, which has parsed the module.
_RELATIVE_PATH = re.compile(r"""["'`](\.\.?(?:/[^"'`\n]*)?)(?=["'`])""")


def read_source(files: PluginFiles, surface: Surface, locale: str) -> Table:
    """The entry file nearest to `locale`, and the scripts that it may import."""
    if surface.mode not in ("hosted-tsx", "markdown") or surface.entry is None:
        message = f"{surface.kind} {surface.id!r} is {surface.mode}, so it has no source to host."
        raise HostError(Code.VALIDATION_ERROR, message)
    translations = _translations(files, PurePosixPath(surface.entry))
    source_locale = next((tag for tag in _fallbacks(locale) if tag in translations), None)
    entry = translations[source_locale] if source_locale else posixpath.normpath(surface.entry)
    source = files.read_text(entry)
    scripts = _imported_scripts(files, entry, source) if surface.mode == "hosted-tsx" else ()
    return {
        "mode": surface.mode,
        "entry": entry,
        "source": source,
        "source_locale": source_locale,
        "translations": translations,
        "dependencies": list(scripts),
    }


def _fallbacks(locale: str) -> list[str]:
    """The translations to try before the plain file, which is taken to be the Chinese one."""
    if locale in ("zh", "zh-CN"):
        return ["zh-CN", "zh"]
    if not locale:
        return []
    language = locale.partition("-")[0]
    return [locale, language, *(["zh-CN"] if language == "zh" else []), "en"]


def _translations(files: PluginFiles, entry: PurePosixPath) -> dict[str, str]:
    """The entry's siblings named `<stem>.<locale><suffix>`, by locale."""
    folder = files.folder
    if files.find(folder, str(entry)) is None:
        return {}
    name = re.compile(rf"{re.escape(entry.stem)}\.({LOCALE.pattern}){re.escape(entry.suffix)}")
    matches = (name.fullmatch(path.name) for path in sorted((folder / entry.parent).iterdir()))
    return {it[1]: posixpath.normpath(entry.with_name(it[0])) for it in matches if it}


def _imported_scripts(files: PluginFiles, entry: str, source: str) -> Iterator[dict[str, str]]:
    folder, seen = files.folder, {entry}
    unread = [(entry, source)]
    while unread:
        importer, text = unread.pop()
        for specifier in dict.fromkeys(_RELATIVE_PATH.findall(text)):
            stem = posixpath.join(posixpath.dirname(importer), specifier)
            names = (posixpath.normpath(stem + ending) for ending in _ENDINGS)
            name = next((n for n in names if n.endswith(_SUFFIXES) and files.find(folder, n)), "")
            if name and name not in seen:
                seen.add(name)
                script = files.read_text(name)
                unread.append((name, script))
                yield {"path": name, "source": script}
