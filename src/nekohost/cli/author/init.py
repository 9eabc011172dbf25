"""`neko-plugin init`."""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

import tomlkit

from nekohost.cli.author.template import FILES
from nekohost.cli.author.workflow import public_source
from nekohost.cli.debugging import DEBUG_PORT
from nekohost.support.errors import Code, HostError

_PANEL_TYPES = Path(__file__).parents[2] / "server" / "assets" / "plugin-ui.d.ts"


def run(options: argparse.Namespace) -> None:
    check_new_id(options.id)
    folder: Path = options.output or Path(options.id)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise HostError(Code.CONFLICT, f"{folder} exists already. Choose another with --output.")
    words = options.id.replace("_", " ").title()
    name = options.name or words
    values = {
        "id": options.id,
        "project": options.id.strip("_"),
        "type": options.type,
        "name": name,
        "quoted_name": tomlkit.string(name).as_string(),
        "class": f"{words.replace(' ', '')}Plugin",
        "debug_port": DEBUG_PORT,
        "source": public_source(),
    }
    for file, template in FILES.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(template.substitute(values).encode())
    shutil.copyfile(_PANEL_TYPES, folder / _PANEL_TYPES.name)
    if shutil.which("git"):
        git(folder, "init", "--initial-branch=main")
        if options.remote:
            git(folder, "remote", "add", "--", "origin", options.remote)
    elif options.remote:
        print("git is not installed, so the remote was not added.")
    print(f"[OK] {options.id}: created {folder}. In that folder, try:")
    print("  nekohost call . greet name=Neko\n  nekohost serve . --reload\n  pytest")
    if not values["source"]:
        print(
            "Its GitHub workflow has to install nekohost. Set the repository variable "
            "NEKOHOST_SOURCE to git+https://ADDRESS@COMMIT of nekohost, or to its wheel's address."
        )


def check_new_id(plugin_id: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,99}", plugin_id):
        raise HostError(
            Code.VALIDATION_ERROR,
            f"The id {plugin_id!r} must start with a lower-case letter, and hold at most 100 "
            "lower-case letters, digits and '_'.",
        )


def git(folder: Path, *arguments: str) -> str:
    if shutil.which("git") is None:
        raise HostError(Code.NOT_FOUND, "This needs git, which is not on PATH. Install it.")
    done = subprocess.run(
        ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        raise HostError(Code.CONFLICT, f"`git {arguments[0]}` failed in {folder}: {done.stderr}")
    return done.stdout.rstrip()
