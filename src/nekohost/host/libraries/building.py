"""What uv may reach while it builds a library from source, and so runs that library's code."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from uv import find_uv_bin

from nekohost.host.confinement.policies import Confinement
from nekohost.host.confinement.temporary import make_temporary_folder
from nekohost.host.libraries.build_settings import BuildSettings
from nekohost.host.libraries.installer import InstallerError, Limits
from nekohost.support.environment import harmless_environment
from nekohost.support.file_trees import delete_tree
from nekohost.wire.rights import EVERYTHING, NETWORK, PROGRAMS, explain_refusal

_NEEDS_BUILDING = re.compile(r"--no-build|no usable wheels|no binary distribution|is disabled")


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
    with ExitStack() as resources:
        temporary = make_temporary_folder(environment)
        resources.callback(delete_tree, temporary)
        settings = BuildSettings(temporary / "uv.toml", resources)
        variables = {
            **harmless_environment(),
            **confinement.variables(),
            **settings.variables,
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
            "UV_CACHE_DIR": str(temporary / "cache"),
            "UV_LINK_MODE": "copy",
        }
        readable = [Path(find_uv_bin()), *settings.readable]
        policy = confinement.policy([environment, temporary], readable, lambda _: None)
        try:
            yield Limits(policy, variables)
        except InstallerError as error:
            if not policy.network:
                advice = explain_refusal(plugin_id, NETWORK, "download and build a library")
                error.args = (f"{error}\n{advice}",)
            raise
