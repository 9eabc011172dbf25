"""The parts of the N.E.K.O application, outside its SDK, that published plugins rely on.

They exist only inside workers. Importing any other part fails with a message that says so.
"""

import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn

from nekohost.worker.internals.modules import offered_modules
from nekohost.worker.internals.private_members import add_private_members
from plugin.sdk.plugin import PluginContext

_APPLICATION = ("brain", "config", "main_logic", "main_routers", "memory", "plugin", "utils")


def offer_internals(ctx: PluginContext) -> None:
    add_private_members()
    sys.meta_path.insert(0, _Offered(ctx))
    sys.meta_path.append(_Missing())


class _Offered(MetaPathFinder, Loader):
    def __init__(self, ctx: PluginContext) -> None:
        self._modules = offered_modules(ctx)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in self._modules else None

    def exec_module(self, module: ModuleType) -> None:
        def missing(name: str) -> NoReturn:
            raise AttributeError(_not_provided(f"{module.__name__}.{name}"))

        vars(module).update(self._modules[module.__name__], __getattr__=missing)
        # Python quotes this when `from module import name` fails.
        module.__file__ = "a N.E.K.O internal, of which nekohost provides only a part"


class _Missing(MetaPathFinder):
    """Asked last, when nothing else has the module."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        if name.partition(".")[0] in _APPLICATION and not name.startswith("plugin.plugins."):
            raise ModuleNotFoundError(_not_provided(name), name=name)


def _not_provided(name: str) -> str:
    return f"{name} is internal to the N.E.K.O application, and nekohost does not provide it"
