"""Runs uv."""

import asyncio
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

import tomlkit
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from nekohost.host.confinement.programs import started
from nekohost.host.libraries import mirrors
from nekohost.host.libraries.needs import name_of
from nekohost.support.environment import environment_for_children
from nekohost.wire.policy import Policy

_PLANNED = re.compile(r"^ \+ ([\w.-]+)(==\S+)?", re.MULTILINE)
_WORTH_SHOWING = ("Downloading", "Building", "+ ")
_NO_ANSWER = 2  # uv exits with 1 when a library cannot be had, and with 2 when it cannot ask.


class InstallerError(Exception):
    """uv failed; the text is its own message."""

    def __init__(self, message: str, *, about_a_library: bool) -> None:
        super().__init__(message)
        self.about_a_library = about_a_library


class Limits(NamedTuple):
    """What a run of uv is held to."""

    policy: Policy
    variables: dict[str, str]


async def run_uv(
    *arguments: str | Path,
    report: Callable[[str], None] | None = None,
    limits: Limits | None = None,
) -> str:
    """Returns what uv printed, and passes its progress lines to `report` as they come."""
    policy, variables = limits or (
        None,
        environment_for_children() | mirrors.certificates_from_pip(),
    )
    async with AsyncExitStack() as resources:
        # A working folder of its own keeps the [tool.uv] of any project out of it. The user's
        # uv.toml and UV_* variables still apply.
        nowhere = resources.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        if not limits and (settings := mirrors.settings_from_pip()):
            Path(nowhere, "uv.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
        try:
            process = await resources.enter_async_context(
                started(
                    [find_uv_bin(), "--color=never", *arguments],
                    policy,
                    variables,
                    cwd=nowhere,
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.STDOUT,
                    limit=2**24,
                )
            )
        except OSError as error:
            message = f"uv could not be run; reinstall nekohost. {error}"
            raise InstallerError(message, about_a_library=False) from error
        assert process.stdout is not None
        lines = []
        try:
            async for raw in process.stdout:
                line = raw.decode(errors="replace").rstrip()
                if report and line.lstrip().startswith(_WORTH_SHOWING):
                    report(line.strip())
                if not line.startswith("Using Python"):
                    lines.append(line)
        except asyncio.CancelledError:
            process.kill()
            raise
        finally:
            await process.wait()
    if process.returncode:
        raise InstallerError("\n".join(lines), about_a_library=process.returncode != _NO_ANSWER)
    return "\n".join(lines)


async def beyond_the_host(
    requirements: Sequence[Requirement], *options: str, limits: Limits | None = None
) -> dict[str, str]:
    """Pins, by name, each library that `requirements` need and the host lacks in that version.

    A dry run against the host's environment prefers the versions already there, so a plugin
    shares all that it can, and most plugins can still be forked from the preloaded process.
    """
    plan = await run_uv(
        *("pip", "install", "--python", sys.executable, *options),
        *("--dry-run", "--break-system-packages"),  # A system Python refuses even a dry run.
        *("--", *map(str, requirements)),
        limits=limits,
    )
    links = {name_of(each): f" @ {each.url}" for each in requirements if each.url}
    pins = {str(canonicalize_name(name)): version for name, version in _PLANNED.findall(plan)}
    return {name: name + links.get(name, version) for name, version in pins.items()}
