"""Letting `multiprocessing` start fresh interpreters that can import the plugin.

Such a child runs its parent's main module before it unpickles anything. So a worker names this
module as its main one, and leaves in the environment what the child needs to know.
"""

import atexit
import json
import os
import sys
from importlib.machinery import ModuleSpec

_VARIABLE = "NEKOHOST_PLUGIN"


def prepare_for_children(source: bytes) -> None:
    """`source` is a `PluginSource` as JSON. Call this before the plugin's paths are added."""
    os.environ[_VARIABLE] = json.dumps([sys.path, source.decode()])
    sys.modules["__main__"].__spec__ = ModuleSpec(__name__, None)


def close_pools_at_exit() -> None:
    """As Python does before other exit functions, one of which would wait for idle pools."""
    if pools := sys.modules.get("concurrent.futures.process"):
        atexit.register(pools._python_exit)


def _set_up_child() -> None:
    # The plugin's paths come later, as in the worker: it may have a plugin.py, for one.
    inherited = sys.path
    sys.path, source = json.loads(os.environ[_VARIABLE])
    import msgspec

    from nekohost.worker.imports import PluginSource
    from nekohost.worker.loading import make_importable

    described = msgspec.json.decode(source, type=PluginSource)
    make_importable(described, lambda: described.names)
    sys.path = inherited


if __name__ == "__mp_main__":
    _set_up_child()
