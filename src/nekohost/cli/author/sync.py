"""`neko-plugin sync`."""

import argparse
import asyncio
import os
import shutil
from pathlib import Path

from nekohost.host.libraries.declared import declared_requirements
from nekohost.host.libraries.installer import InstallerError, run_uv
from nekohost.host.libraries.needs import installed_in, parse_requirements
from nekohost.host.packages.source import read_plugin_folder
from nekohost.support.errors import Code, HostError
from nekohost.support.file_trees import delete_tree
from nekohost.support.scratch import scratch_folder


def run(options: argparse.Namespace) -> None:
    folder = (options.plugins_root / options.plugin).resolve()
    plugin_id, vendor = read_plugin_folder(folder).id, folder / "vendor"
    requirements = [str(each) for each in parse_requirements(declared_requirements(folder), folder)]
    if not requirements and not options.clean:
        print(f"[OK] {plugin_id}: it declares no libraries")
        return
    with scratch_folder(folder) as scratch:
        staged = scratch / "vendor"
        if vendor.is_dir() and not options.clean:
            shutil.copytree(vendor, staged, symlinks=True)
        try:
            if requirements:
                _install(requirements, staged, options.python)
        except InstallerError as error:
            raise HostError(
                Code.PLUGIN_PYTHON_DEPENDENCIES_MISSING,
                f"{plugin_id}: vendor/ is unchanged.\n{error}",
            ) from None
        if vendor.exists():
            vendor.rename(scratch / "replaced")
        if staged.exists():
            staged.rename(vendor)
    print(f"[OK] {plugin_id}: vendor/ holds {', '.join(sorted(installed_in(vendor))) or 'nothing'}")


def _install(requirements: list[str], target: Path, python: str) -> None:
    had_scripts = (target / "bin").exists()
    # uv runs in another folder. Not resolve(), which would follow a link out of an environment.
    interpreter = Path(python).absolute() if os.sep in python else python
    options = ("--target", target, "--python", interpreter, "--link-mode=copy")
    asyncio.run(run_uv("pip", "install", *options, "--", *requirements, report=print))
    (target / ".lock").unlink(missing_ok=True)
    if not had_scripts:
        delete_tree(target / "bin")  # Launchers, which name this machine's Python.
