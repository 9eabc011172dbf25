"""Checks the files around the code: libraries, default config, translations, what would ship."""

import json
from fnmatch import fnmatch
from pathlib import Path

from packaging.requirements import Requirement

from nekohost.cli.author.checks.findings import Findings, line_of
from nekohost.host.libraries import needs
from nekohost.host.libraries.declared import declared_requirements, project_dependencies
from nekohost.host.packages.selection import read_build_rules, select_files
from nekohost.support.errors import HostError
from nekohost.support.files import read_optional_toml, read_text

_EXPECTED = ("README.md", "tests/test_smoke.py", ".gitignore")
_LIKELY_SECRETS = (".env", ".env.local", "id_rsa", "id_ed25519", "*.key", "*credential*.*")


def check_files(findings: Findings, *, strict: bool) -> list[Requirement]:
    """Returns the libraries that the plugin declares."""
    folder = findings.folder
    for name in _EXPECTED:
        if not (folder / name).exists():
            (findings.error if strict else findings.warn)(folder / name, 0, "is missing")
    _check_default_config(findings)
    file, listed = folder / "pyproject.toml", folder / "requirements.txt"
    try:
        read_build_rules(folder)
        if listed.exists():
            remedy = "Move its lines to [project] dependencies in pyproject.toml"
            if project_dependencies(folder):
                findings.error(listed, 1, f"is not read. {remedy}", affects_package=True)
            else:
                findings.only_here(
                    file := listed, 1, f"reading this. {remedy}", affects_package=True
                )
        declared = needs.parse_requirements(declared_requirements(folder), folder)
    except HostError as error:
        findings.refused(file, error)
        return []
    _check_vendored(findings, declared, file)
    _check_what_ships(findings)
    return declared


def check_translations(findings: Findings, locales: Path) -> None:
    for file in sorted(locales.glob("*.json")):
        try:
            if not isinstance(json.loads(read_text(file)), dict):
                findings.error(file, 1, "must be one JSON object, of keys and their texts")
        except json.JSONDecodeError as error:
            findings.error(file, error.lineno, f"is not valid JSON: {error.msg}")
        except HostError as error:
            findings.refused(file, error)


def _check_default_config(findings: Findings) -> None:
    file = findings.folder / "config.example.toml"
    try:
        if "plugin" in read_optional_toml(file):
            findings.error(file, line_of(file, "plugin"), "[plugin] belongs in plugin.toml alone")
    except HostError as error:
        findings.refused(file, error)


def _check_vendored(findings: Findings, declared: list[Requirement], file: Path) -> None:
    vendored = needs.installed_in(findings.folder / "vendor")
    for requirement in filter(needs.applies, declared):
        copy, line = vendored.get(needs.name_of(requirement)), line_of(file, "project.dependencies")
        if copy is None:
            what = f"installing {requirement.name}. N.E.K.O needs it in vendor/"
            findings.only_here(file, line, f"{what}: run `neko-plugin sync`", affects_package=True)
        elif not needs.accepts(requirement, copy):
            fault = f"requires {requirement}, but vendor/ holds {needs.version_of(copy)}"
            findings.error(file, line, f"{fault}. Run `neko-plugin sync`", affects_package=True)


def _check_what_ships(findings: Findings) -> None:
    try:
        files = select_files(findings.folder)
    except HostError as error:
        reason = error.message.partition(" is refused: ")[2] or error.message
        findings.error(findings.folder, 0, f"cannot be packaged: {reason}", affects_package=True)
        return
    for name, path in files.items():
        own_data = not name.startswith("vendor/") and path.suffix not in (".py", ".md")
        if own_data and any(fnmatch(path.name, pattern) for pattern in _LIKELY_SECRETS):
            remedy = "If it is one, add it to exclude_files under [tool.neko.build]"
            findings.warn(
                path, 0, f"looks like a secret, and ships. {remedy}", affects_package=True
            )
