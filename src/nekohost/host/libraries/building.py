"""What uv may reach while it builds a library from source, and so runs that library's code."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from uv import find_uv_bin

from nekohost.host.confinement.policies import Confinement
from nekohost.host.confinement.temporary import make_temporary_folder
from nekohost.host.libraries.installer import InstallerError, Limits
from nekohost.support.environment import harmless_environment, looks_secret
from nekohost.support.errors import HostError
from nekohost.support.file_trees import delete_tree
from nekohost.support.files import read_optional_toml
from nekohost.wire.rights import EVERYTHING, NETWORK, PROGRAMS, explain_refusal

_NEEDS_BUILDING = re.compile(r"--no-build|no usable wheels|no binary distribution|is disabled")
_NAMES_A_SOURCE = re.compile(r"index|find.links|constraint|override", re.IGNORECASE)


def needs_building(error: InstallerError) -> bool:
    """Whether uv has failed because it was to use wheels alone."""
    return bool(_NEEDS_BUILDING.search(" ".join(str(error).split())))


@contextmanager
def build_limits(confinement: Confinement, environment: Path) -> Iterator[Limits | None]:
    """The plugin's own rights, and a cache that nothing else will use. None for `everything`."""
    plugin_id, _, rights = confinement.plugin
    if EVERYTHING in rights.granted:
        yield None
        return
    if not rights.allows(PROGRAMS):
        message = explain_refusal(plugin_id, PROGRAMS, "build a library that has no wheel")
        raise InstallerError(message, about_a_library=True)
    temporary = make_temporary_folder(environment)
    settings = {n: v for n, v in os.environ.items() if n.startswith("UV_") and not looks_secret(n)}
    variables = {
        **harmless_environment(),
        **settings,
        **confinement.variables(),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
        "UV_CACHE_DIR": str(temporary / "cache"),
        "UV_LINK_MODE": "copy",
    }
    readable = [Path(find_uv_bin()), *_settings_and_sources(settings)]
    policy = confinement.policy([environment, temporary], readable, lambda _: None)
    try:
        yield Limits(policy, variables)
    except InstallerError as error:
        if not policy.network:
            advice = explain_refusal(plugin_id, NETWORK, "download and build a library")
            error.args = (f"{error}\n{advice}",)
        raise
    finally:
        delete_tree(temporary)


def _settings_and_sources(variables: dict[str, str]) -> Iterator[Path]:
    """The user's uv.toml, and the folders of packages that it or a variable names."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "uv", "uv.toml").expanduser()
    file = Path(variables.get("UV_CONFIG_FILE", config))
    yield file
    settings = {name: re.split(r"[,\s]+", value) for name, value in variables.items()}
    yield from _local_sources(settings)
    with suppress(HostError):  # uv reports it.
        yield from _local_sources(read_optional_toml(file))


def _local_sources(setting: object, is_source: bool = False) -> Iterator[Path]:
    if isinstance(setting, dict):
        for name, value in setting.items():
            yield from _local_sources(value, is_source or bool(_NAMES_A_SOURCE.search(name)))
    elif isinstance(setting, list):
        for value in setting:
            yield from _local_sources(value, is_source)
    elif is_source and isinstance(setting, str):
        path = url2pathname(urlsplit(setting).path) if setting.startswith("file:") else setting
        if Path(path).is_absolute():
            yield Path(path)
