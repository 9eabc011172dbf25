"""Letting `multiprocessing` start fresh interpreters that can import the plugin.

Such a child runs its parent's main module before it unpickles anything. So a worker names this
module as its main one, and leaves in the environment what the child needs to know.
"""

import atexit
import os
import sys
from importlib.machinery import ModuleSpec

import msgspec

from nekohost.wire.messages import ConfigSnapshot, Launch

_VARIABLE = "NEKOHOST_PLUGIN"


def prepare_for_children(launch: Launch) -> None:
    """Call this before the plugin's paths are added."""
    brief = msgspec.structs.replace(launch, config=ConfigSnapshot(0, {}), environ={})
    os.environ[_VARIABLE] = msgspec.json.encode([sys.path, brief]).decode()
    sys.modules["__main__"].__spec__ = ModuleSpec(__name__, None)


def close_pools_at_exit() -> None:
    """As Python does before other exit functions, one of which would wait for idle pools."""
    if pools := sys.modules.get("concurrent.futures.process"):
        atexit.register(pools._python_exit)


def _set_up_child() -> None:
    # The plugin's paths come later, as in the worker: it may have a plugin.py, for one.
    inherited = sys.path
    sys.path, launch = msgspec.json.decode(os.environ[_VARIABLE], type=tuple[list[str], Launch])
    from nekohost.worker.loading import make_importable

    make_importable(launch, lambda: launch.names)
    sys.path = inherited


if __name__ == "__mp_main__":
    _set_up_child()
