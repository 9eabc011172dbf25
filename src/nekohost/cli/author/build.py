"""`neko-plugin build`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from nekohost.cli.author.checks import check_plugin
from nekohost.host.manifest import MANIFEST_NAME, Manifest
from nekohost.host.packages.build import Bundle, build_package
from nekohost.host.packages.source import read_plugin_folder
from nekohost.support.errors import Code, HostError


def run(options: argparse.Namespace) -> None:
    plugins = [read_plugin_folder(folder) for folder in _folders(options)]
    for manifest in plugins:
        _show_what_affects_a_package(manifest)
    if options.bundle:
        _build_bundle(plugins, options)
        return
    if options.out and len(plugins) > 1:
        message = "--out names one file. For several plugins, use --target-dir or --bundle."
        raise HostError(Code.VALIDATION_ERROR, message)
    for manifest in plugins:
        target = options.target_dir or manifest.folder / "dist"
        _build([manifest], options.out or target / f"{manifest.folder.name}.neko-plugin")


def _folders(options: argparse.Namespace) -> list[Path]:
    root: Path = options.plugins_root
    folders = [root / name for name in options.plugins]
    if options.all:
        folders += sorted(manifest.parent for manifest in root.glob(f"*/{MANIFEST_NAME}"))
        if not folders:
            raise HostError(Code.NOT_FOUND, f"No folder in {root.resolve()} has a {MANIFEST_NAME}.")
    return list(dict.fromkeys(folder.resolve() for folder in folders or [root]))


def _show_what_affects_a_package(manifest: Manifest) -> None:
    """Refuses to package a plugin that could not load. The finer points are left to `check`."""
    findings = [each for each in check_plugin(manifest.folder) if each.affects_package]
    for finding in findings:
        print(finding)
    if any(finding.severity == "error" for finding in findings):
        raise HostError(Code.INVALID_FILE, f"{manifest.id}: not built. Fix the errors above.")


def _build_bundle(plugins: Sequence[Manifest], options: argparse.Namespace) -> None:
    ids = sorted({manifest.id for manifest in plugins})
    if len(ids) < max(2, len(plugins)):
        raise HostError(
            Code.VALIDATION_ERROR, "A bundle needs two or more plugins with distinct ids."
        )
    bundle_id = options.bundle_id or "__".join(ids)
    name = options.package_name or bundle_id
    bundle = Bundle(bundle_id, name, options.package_description, options.version)
    target = options.target_dir or Path("dist")
    _build(plugins, options.out or target / f"{bundle_id}.neko-bundle", bundle)


def _build(plugins: Sequence[Manifest], output: Path, bundle: Bundle | None = None) -> None:
    if output.is_dir():
        message = f"{output} is a folder. Name a file with --out, or a folder with --target-dir."
        raise HostError(Code.VALIDATION_ERROR, message)
    digest = build_package(plugins, output, bundle)
    print(f"[OK] {bundle.id if bundle else plugins[0].id}: built {output}")
    print(f"payload_hash={digest}")
