"""`neko-plugin check`."""

import argparse
import subprocess
import sys
from pathlib import Path

from nekohost.cli.author.checks import check_plugin
from nekohost.cli.author.init import check_new_id, git
from nekohost.host.manifest import Manifest
from nekohost.host.packages.archive import sha256_of
from nekohost.host.packages.build import build_package
from nekohost.host.packages.source import read_plugin_folder, unpack
from nekohost.support.errors import Code, HostError
from nekohost.support.scratch import scratch_folder


def run(options: argparse.Namespace) -> None:
    folder = (options.plugins_root / options.plugin).resolve()
    findings = check_plugin(folder, strict=options.strict or options.release)
    errors = sum(finding.severity == "error" for finding in findings)
    summary = (
        f"{findings.plugin_id}: check found {errors} error(s), {len(findings) - errors} warning(s)"
    )
    for finding in findings:
        print(finding)
    if errors:
        raise HostError(Code.INVALID_FILE, summary)
    print(f"[OK] {summary}", flush=True)
    if options.release:
        _release(read_plugin_folder(folder), options.target_dir or folder / "dist", options)


def _release(manifest: Manifest, target: Path, options: argparse.Namespace) -> None:
    check_new_id(manifest.id)
    if changes := git(manifest.folder, "status", "--porcelain", "."):
        raise HostError(Code.CONFLICT, f"{manifest.id}: commit these changes first.\n{changes}")
    tests = [sys.executable, "-m", "pytest", "-q", "tests"]
    if not options.skip_tests and subprocess.run(tests, cwd=manifest.folder).returncode:
        raise HostError(Code.INVALID_FILE, f"{manifest.id}: its tests did not pass.")
    output = target / f"{manifest.id}.neko-plugin"
    build_package([manifest], output)
    with scratch_folder(target) as scratch:
        package = unpack(output, scratch)
    print(f"version={manifest.plugin.version}")
    print(f"package={output}")
    print(f"package_sha256={sha256_of(output)}")
    print(f"payload_hash={package.payload_hash}")
    print(f"payload_hash_verified={package.verified}")
    print(f"tests={'skipped' if options.skip_tests else 'passed'}")
