"""Checks plugin.toml as strictly as N.E.K.O's tools do. The host itself is more lenient."""

import re
from difflib import get_close_matches
from typing import Any

from nekohost.cli.author.checks.findings import Findings, line_of
from nekohost.host.manifest import MANIFEST_NAME, PLUGIN_ID, Manifest, parse_manifest
from nekohost.host.surfaces.declarations import KINDS, MODES, NOT_SERVED, OPEN_IN, read_surfaces
from nekohost.support.errors import HostError
from nekohost.support.files import read_toml
from nekohost.support.sources import read_sources

# A shape is a type or a union of types, a set of allowed strings, a dict for a table with those
# keys, or a list holding the shape of each item. `object` is anything, or is left to the host.
_TEXT: object = str | dict
_RANGES = {"recommended": str, "supported": str, "untested": str}
_SURFACE = {
    **dict.fromkeys(("id", "entry", "context"), str),
    "title": _TEXT,
    "mode": set(MODES),
    "open_in": set(OPEN_IN),
    "permissions": [str],
}
_SELECTORS = ("id", "providers", "entry", "custom_event")
_SHAPES: dict[str, Any] = {
    "plugin": {
        **dict.fromkeys(("id", "entry", "type", "sdk", "host"), object),
        **dict.fromkeys(("entries", "models", "install", "shared", "homepage"), object),
        **dict.fromkeys(("name", "description", "short_description"), _TEXT),
        **{key: [str] for key in ("keywords", "dependencies", "previous_ids")},
        "version": str,
        "passive": bool,
        "author": {"name": str, "email": str, "url": str},
        "store": {"enabled": bool, "backend": str},
        "database": {"enabled": bool, "name": str},
        "i18n": {"default_locale": str, "locales_dir": str},
        "config_profiles": {"active": str, "files": dict},
        "safety": {"sync_call_in_handler": {"warn", "reject"}},
        "dependency": [
            {
                **dict.fromkeys(_SELECTORS, str),
                **_RANGES,
                "providers": [str],
                "conflicts": bool | str | list,
            }
        ],
        "ui": {
            "enabled": bool,
            "expose_legacy_static_panel": bool,
            **{kind: [_SURFACE] for kind in KINDS},
        },
    },
    "plugin_runtime": {
        "enabled": bool,
        "auto_start": bool,
        "priority": int,
        "timeout": int | float,
        "startup_failure": {"warn", "fail", "ignore"},
        "timers": {"auto", "shared", "thread"},
    },
    "plugin_state": {
        "backend": {"off", "memory", "file"},
        "persist_mode": {"auto", "manual", "off"},
    },
}
_TYPE_NAMES: dict[object, str] = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    int | float: "a number",
    dict: "a table",
    list: "a list",
    _TEXT: "a string",
    bool | str | list: "true or a list of version ranges",
}
_SWITCH_WORDS = {"true", "false", "1", "0", "yes", "no", "on", "off"}


def check_manifest(findings: Findings) -> Manifest | None:
    """Returns the manifest, unless the host would refuse it."""
    file = findings.folder / MANIFEST_NAME
    try:
        document = read_toml(file)
    except HostError as error:
        findings.refused(file, error)
        return None
    check = _ManifestCheck(findings)
    for key in document.keys() & _SHAPES.keys():
        check.shape(key, document[key], _SHAPES[key])
    well_shaped = not any(finding.severity == "error" for finding in findings)
    try:
        manifest = parse_manifest(document, findings.folder)
    except HostError as error:
        findings.refused(file, error)
        return None
    findings.plugin_id = manifest.id
    check.identity(manifest)
    if well_shaped:
        check.dependencies(manifest)
        check.resources(manifest)
    return manifest


class _ManifestCheck:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._file = findings.folder / MANIFEST_NAME

    def shape(self, key: str, value: Any, shape: Any) -> None:
        if isinstance(shape, set):
            if not isinstance(value, str) or value not in shape:
                self._error(key, f"is {value!r}. It must be one of {', '.join(sorted(shape))}")
        elif isinstance(shape, list) and isinstance(value, list):
            for index, item in enumerate(value):
                self.shape(f"{key}.{index}", item, shape[0])
        elif isinstance(shape, dict) and isinstance(value, dict):
            for name, item in value.items():
                if name in shape:
                    self.shape(f"{key}.{name}", item, shape[name])
                else:
                    near = get_close_matches(name, shape, n=1, cutoff=0.8)
                    hint = f". Did you mean {near[0]}?" if near else ""
                    self._warn(f"{key}.{name}", f"is not a known key{hint}")
        elif shape is bool and isinstance(value, str) and value.lower() in _SWITCH_WORDS:
            self._warn(key, "is a string. Write true or false, without quotes")
        else:
            expected = type(shape) if isinstance(shape, list | dict) else shape
            if not isinstance(value, expected):
                self._error(key, f"is {value!r}. It must be {_TYPE_NAMES[expected]}")

    def identity(self, manifest: Manifest) -> None:
        table = manifest.document["plugin"]
        if not table.get("name"):
            self._error("plugin.name", "is missing")
        version = table.get("version", "")
        if isinstance(version, str) and not re.match(r"\d+\.\d+\.\d+", version):
            self._error("plugin.version", 'must start with three numbers, like "0.1.0"')
        if "sdk" not in table:
            self._warn("plugin.sdk", 'is missing. Add it, with supported = ">=0.1.0,<0.3.0"')
        if not re.match(rf"(plugin\.)?plugins\.{manifest.id}[.:]", manifest.plugin.entry):
            self._warn("plugin.entry", f"should start with plugin.plugins.{manifest.id}")
        match manifest.document:
            case {"plugin_runtime": {"timeout": int(time) | float(time)}} if not 0 < time <= 300:
                self._error("plugin_runtime.timeout", "must be over 0 and at most 300 seconds")

    def dependencies(self, manifest: Manifest) -> None:
        table = manifest.document["plugin"]
        for key in ("dependencies", "previous_ids"):
            if manifest.id in table.get(key, []):
                self._error(f"plugin.{key}", "holds the plugin's own id")
        for name in table.get("dependencies", []):
            if not PLUGIN_ID.fullmatch(name):
                remedy = "Libraries go in pyproject.toml, under [project] dependencies"
                self._error("plugin.dependencies", f"holds {name!r}, not a plugin id. {remedy}")
        for index, dependency in enumerate(table.get("dependency", [])):
            key = f"plugin.dependency.{index}"
            if dependency.keys().isdisjoint(_SELECTORS):
                self._error(key, f"needs one of {', '.join(_SELECTORS)}")
            if "untested" not in dependency and dependency.get("conflicts") is not True:
                self._error(key, "needs an `untested` range, or it is ignored")

    def resources(self, manifest: Manifest) -> None:
        table = manifest.document["plugin"]
        if "i18n" in table and not manifest.locales_dir.is_dir():
            self._warn("plugin.i18n.locales_dir", "names a folder that does not exist")
        for kind in KINDS:
            for index, surface in enumerate(table.get("ui", {}).get(kind, [])):
                if not surface.get("entry", "").strip() and surface.get("mode") != "auto":
                    self._error(f"plugin.ui.{kind}.{index}", "needs an entry: the page's file")
        for fault in read_surfaces(manifest).warnings:
            if fault["code"] == NOT_SERVED and _registers_a_site(manifest):
                continue
            if fault["code"] != "missing_entry":
                key = re.sub(r"\[(\d+)]", r".\1", fault["path"])
                self._warn(key, fault["message"].removeprefix(f"{fault['path']} ").rstrip("."))

    def _error(self, key: str, fault: str) -> None:
        self._findings.error(self._file, line_of(self._file, key), f"{key} {fault}")

    def _warn(self, key: str, fault: str) -> None:
        self._findings.warn(self._file, line_of(self._file, key), f"{key} {fault}")


def _registers_a_site(manifest: Manifest) -> bool:
    """Only running the plugin would tell which folder."""
    return any(b"register_static_ui" in source for source in read_sources(manifest.folder).values())
