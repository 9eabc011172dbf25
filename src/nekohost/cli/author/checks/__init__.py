"""Everything that can be said of a plugin from its files alone. None of its code runs."""

from pathlib import Path

from nekohost.cli.author.checks.files import check_files, check_translations
from nekohost.cli.author.checks.findings import Findings
from nekohost.cli.author.checks.manifest import check_manifest
from nekohost.cli.author.checks.modules import check_modules
from nekohost.host.manifest import MANIFEST_NAME
from nekohost.support.errors import Code, HostError

__all__ = ["check_plugin"]


def check_plugin(folder: Path, *, strict: bool = False) -> Findings:
    """With `strict`, a missing README, test or .gitignore is an error."""
    if not (folder / MANIFEST_NAME).is_file():
        raise HostError(Code.NOT_FOUND, f"{folder} is not a plugin: it has no {MANIFEST_NAME}.")
    findings = Findings(folder)
    manifest = check_manifest(findings)
    declared = check_files(findings, strict=strict)
    check_modules(findings, manifest, declared)
    if manifest:
        check_translations(findings, manifest.locales_dir)
    findings.sort()
    return findings
