"""`neko-plugin init`."""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

import tomlkit

from nekohost.cli.author.template import FILES
from nekohost.support.errors import Code, HostError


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
    }
    for file, template in FILES.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(template.substitute(values).encode())
    if shutil.which("git"):
        git(folder, "init", "--initial-branch=main")
        if options.remote:
            git(folder, "remote", "add", "--", "origin", options.remote)
    elif options.remote:
        print("git is not installed, so the remote was not added.")
    print(f"[OK] {options.id}: created {folder}. In that folder, try:")
    print("  nekohost call . greet name=Neko\n  nekohost serve . --reload\n  pytest")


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
