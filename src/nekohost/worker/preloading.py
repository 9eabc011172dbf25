"""What a fork server does before its first fork, so that no worker has to do it again."""

import asyncio
import gc
import importlib
import sys
from contextlib import closing, suppress

from nekohost.support.event_loop import new_event_loop
from nekohost.wire.messages import Hello, reply_decoder
from nekohost.wire.shared_libraries import SHARED_LIBRARIES
from nekohost.worker.confinement.unaudited import audit_uvloop

_OFTEN_USED = (
    "importlib.metadata",
    "importlib.resources",
    "nekohost.worker.saved_files.paths",
    "nekohost.worker.timers.analysis",
    "plugin.sdk.plugin.bus",
    "plugin.sdk.plugin.store",
    "secrets",
    "tempfile",
    "urllib.request",
)
"""A spawned worker imports these only if its plugin needs them."""


def preload_sdk() -> None:
    for module in _OFTEN_USED:
        importlib.import_module(module)
    # Each of these imports or builds something at its first use.
    reply_decoder(Hello)
    audit_uvloop()
    with closing(new_event_loop()) as loop:
        asyncio.set_event_loop(loop)
        loop.run_until_complete(asyncio.sleep(0))
    gc.freeze()  # Or the collector would write to these objects, and so copy their pages.


def preload_library(name: str) -> set[str]:
    """Gives the top-level modules that it looked for, also those that it then went without."""
    gc.disable()  # All that it makes is to be kept.
    sys.meta_path.insert(0, lookups := _Lookups())
    with suppress(Exception):  # Each plugin then tries for itself, and reports the fault.
        for module in SHARED_LIBRARIES[name].modules:
            importlib.import_module(module)
        if name == "pydantic":
            _use_pydantic()
    sys.meta_path.remove(lookups)
    gc.freeze()
    gc.enable()
    return lookups.names - sys.stdlib_module_names - {"nekohost", "plugin"}


def _use_pydantic() -> None:
    """It imports half of itself at its first use."""
    from pydantic import BaseModel, TypeAdapter

    TypeAdapter(type("WarmUp", (BaseModel,), {"__annotations__": {"x": int}})).json_schema()


class _Lookups:
    """An import finder that finds nothing, and notes what was asked for."""

    def __init__(self) -> None:
        self.names: set[str] = set()

    def find_spec(self, name: str, *_: object) -> None:
        self.names.add(name.partition(".")[0])
