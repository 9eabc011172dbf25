"""Where the user gets libraries from: uv's settings or else pip's, both in the form of a uv.toml."""

import configparser
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import PlatformDirs

from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_optional_toml

Settings = dict[str, Any]

_SOURCES = ("index", "default-index", "index-url", "extra-index-url", "find-links", "no-index")
_PIP_LISTS = {
    "extra-index-url": "extra-index-url",
    "find-links": "find-links",
    "trusted-host": "allow-insecure-host",
}


def uv_files() -> list[Path]:
    """The system's and then the user's, unless a variable says otherwise. Some may be missing."""
    variable = os.environ.get
    if chosen := variable("UV_CONFIG_FILE"):
        return [Path(chosen).absolute()]
    if variable("UV_NO_CONFIG"):
        return []
    if sys.platform == "win32":
        folders = [variable("PROGRAMDATA"), variable("APPDATA")]
    else:
        folders = ["/etc", variable("XDG_CONFIG_HOME") or "~/.config"]
    return [Path(each, "uv", "uv.toml").expanduser() for each in folders if each]


def settings_from_pip() -> Settings:
    """Empty if uv has been told where to look. Raises `HostError`."""
    if _uv_has_sources():
        return {}
    pip = _pip_options()
    settings: Settings = {ours: pip[its].split() for its, ours in _PIP_LISTS.items() if its in pip}
    if links := settings.get("find-links"):  # uv runs in another folder.
        settings["find-links"] = [it if "://" in it else _full_path(it) for it in links]
    if "index-url" in pip:
        settings["index-url"] = pip["index-url"]
    if "extra-index-url" in pip:
        # As pip does. uv would stop at the first index that has any version of a library.
        settings["index-strategy"] = "unsafe-best-match"
    if pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        settings["no-index"] = True
    return settings


def certificates_from_pip() -> dict[str, str]:
    """The variable that gives uv pip's `cert`, which a company's mirror may need."""
    if "SSL_CERT_FILE" in os.environ or _uv_has_sources() or "cert" not in (pip := _pip_options()):
        return {}
    return {"SSL_CERT_FILE": _full_path(pip["cert"])}


def _full_path(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def _uv_has_sources() -> bool:
    names = ("config-file", "no-config", *_SOURCES)
    if any(os.environ.get(f"UV_{name}".upper().replace("-", "_")) for name in names):
        return True
    with suppress(HostError):  # uv reports it.
        for settings in map(read_optional_toml, uv_files()):
            if any(name in settings or name in settings.get("pip", ()) for name in _SOURCES):
                return True
    return False


def _pip_options() -> dict[str, str]:
    """What `pip install` would go by: a later file wins, then [install], then a variable."""
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for file in filter(Path.is_file, _pip_files()):
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read_string(file.read_text("utf-8-sig", "replace"))
        except PermissionError:
            continue  # As pip does.
        except (configparser.Error, OSError):
            # The cause would quote a line, which may hold a password.
            message = f"{file} cannot be read as pip's settings. `pip config list` says why."
            raise HostError(Code.PLUGIN_PYTHON_DEPENDENCIES_MISSING, message) from None
        for name in filter(parser.has_section, sections):
            sections[name] |= {_option(key): value for key, value in parser.items(name)}
    variables = {_option(n[4:]): value for n, value in os.environ.items() if n.startswith("PIP_")}
    layers = (*sections.values(), variables)
    return {name: value.strip() for layer in layers for name, value in layer.items() if value}


def _option(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--")


def _pip_files() -> Iterator[Path]:
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return
    is_windows = sys.platform == "win32"
    name, old_folder = ("pip.ini", "~/pip") if is_windows else ("pip.conf", "~/.pip")
    folders = PlatformDirs("pip", appauthor=False, roaming=True, multipath=True)
    yield from (Path(each, name) for each in folders.site_config_dir.split(os.pathsep))
    yield Path("/etc", name)
    if not (chosen and Path(chosen).exists()):
        yield Path(old_folder, name).expanduser()
        is_older_mac = sys.platform == "darwin" and not folders.user_config_path.is_dir()
        yield Path("~/.config/pip" if is_older_mac else folders.user_config_dir, name).expanduser()
    yield Path(sys.prefix, name)
    if chosen:
        yield Path(chosen)
