"""Letting `multiprocessing` start fresh interpreters that can import the plugin.

Such a child runs its parent's main module before it unpickles anything. So a worker names this
module as its main one, and leaves in the environment what the child needs to know.
"""

import atexit
import json
import os
import sys
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from nekohost.wire.messages import Launch

_VARIABLE = "NEKOHOST_PLUGIN"


def prepare_for_children(launch: "Launch") -> None:
    """Call this before the plugin's paths are added."""
    import msgspec

    from nekohost.wire.messages import ConfigSnapshot

    brief = msgspec.structs.replace(launch, config=ConfigSnapshot(0, {}), environ={})
    os.environ[_VARIABLE] = msgspec.json.encode([sys.path, brief]).decode()
    sys.modules["__main__"].__spec__ = ModuleSpec(__name__, None)


def close_pools_at_exit() -> None:
    """As Python does before other exit functions, one of which would wait for idle pools."""
    if pools := sys.modules.get("concurrent.futures.process"):
        atexit.register(pools._python_exit)


def _no_models() -> NoReturn:
    raise RuntimeError("Only the plugin's own process has its models. Pass the child their config.")


def _no_link() -> NoReturn:
    raise RuntimeError("Only the plugin's own process can ask the host.")


def _set_up_child() -> None:
    # The plugin's paths come later, as in the worker: it may have a plugin.py, for one.
    inherited = sys.path
    sys.path, brief = json.loads(os.environ[_VARIABLE])
    from nekohost.wire.policy import POLICY_VARIABLE, Policy
    from nekohost.worker.confinement import guard_python

    if policy := os.environ.get(POLICY_VARIABLE):
        guard_python(Policy.decode(policy))
    if sys.flags.no_site:  # As its parent was started.
        import site

        site.main()
    import msgspec

    from nekohost.wire.messages import Launch
    from nekohost.worker.loading import make_importable

    launch = msgspec.convert(brief, Launch)
    make_importable(launch, lambda: launch.names, _no_models, _no_link)
    sys.path = inherited


if __name__ == "__mp_main__":
    _set_up_child()
