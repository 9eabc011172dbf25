"""`neko-plugin inspect` and `neko-plugin verify`."""

import argparse
import tempfile
from pathlib import Path

from nekohost.cli.terminal import print_text
from nekohost.host.libraries.declared import declared_requirements
from nekohost.host.packages.source import Package, unpack
from nekohost.support.errors import Code, HostError


def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        package = unpack(options.package, Path(scratch))
        if options.command == "verify" and not package.verified:
            message = f"{options.package} has no payload hash. `neko-plugin build` writes one."
            raise HostError(Code.INVALID_FILE, message)
        contents = _describe(package) if options.command == "inspect" else []
    print_text(f"[OK] {options.package}", *contents, sep="\n")
    print(f"payload_hash={package.payload_hash or 'none'}")
    print(f"payload_hash_verified={bool(package.verified)}")


def _describe(package: Package) -> list[str]:
    lines = [f"type={package.kind}", f"id={package.id}"]
    for manifest in package.plugins:
        sizes = [path.stat().st_size for path in manifest.folder.rglob("*") if path.is_file()]
        libraries = declared_requirements(manifest.folder)
        lines += [
            f"plugin={manifest.id}",
            f"  version={manifest.plugin.version}",
            f"  entry={manifest.plugin.entry}",
            f"  files={len(sizes)} ({sum(sizes):,} bytes)",
            f"  libraries={', '.join(libraries) or 'none'}",
        ]
    return lines
