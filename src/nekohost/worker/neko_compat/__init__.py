"""The parts of the N.E.K.O application, outside its SDK, that published plugins rely on.

They exist only inside workers. Using any other part fails with a message that says so.
"""

import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import Loader  # type: ignore[attr-defined]
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from nekohost.wire.messages import Launch, Names, Table
from nekohost.wire.neko_internals import APPLICATION_PACKAGES, OFFERED, SERVER_PORTS
from nekohost.worker.neko_compat.diversions import divert_servers
from nekohost.worker.neko_compat.modules import GetModels, Offered, offered_modules
from nekohost.worker.neko_compat.private_members import add_private_members
from nekohost.worker.neko_compat.stand_ins import StandInLoader, not_provided, would_fail_the_load
from plugin.sdk import plugin as sdk
from plugin.sdk.plugin import get_plugin_logger
from plugin.sdk.plugin.link import HostLink


def offer_internals(
    launch: Launch, names: Callable[[], Names], models: GetModels, link: Callable[[], HostLink]
) -> None:
    def answer(method: str, url: str) -> tuple[int, Table]:
        from nekohost.worker.neko_compat import main_server

        return main_server.answer(method, url, names(), link)

    # As in the desktop application. Without it, a plugin may open a browser as it starts.
    os.environ.setdefault("NEKO_PLUGIN_HOSTED_BY_AGENT", "true")
    os.environ.setdefault("NEKO_MAIN_SERVER_PORT", str(SERVER_PORTS["MAIN_SERVER_PORT"]))
    add_private_members()
    divert_servers(answer)
    sys.meta_path.insert(0, _OfferedFinder(offered_modules(launch, names, models)))
    sys.meta_path.append(_MissingFinder(launch))


class _OfferedFinder(Loader):
    """Asked first: as in N.E.K.O, a plugin's own config.py never takes the place of `config`."""

    def __init__(self, modules: dict[str, Offered]) -> None:
        self._modules = modules

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in OFFERED else None

    def exec_module(self, module: ModuleType) -> None:
        def missing(name: str) -> NoReturn:
            raise AttributeError(not_provided(f"{module.__name__}.{name}"))

        source = self._modules.get(module.__name__, {})
        values = source() if callable(source) else source
        offered = {name: values[name] for name in OFFERED[module.__name__]}
        vars(module).update(offered, __getattr__=missing)


class _MissingFinder:
    """Asked last, when nothing else has the module."""

    def __init__(self, launch: Launch) -> None:
        self._own_package = f"plugin.plugins.{launch.plugin_id}."
        self._folder = Path(launch.folder)
        self._warn_once = cache(get_plugin_logger(launch.plugin_id).warning)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if sys._getframe(2).f_code is importlib.util.find_spec.__code__:
            return None  # The plugin is only asking whether it is there.
        top = name.partition(".")[0]
        parent, _, last = name.rpartition(".")
        if parent in ("plugin.plugins", "plugins") and not last.startswith("_"):
            reason = f"{name} is another plugin. Call its entries with self.plugins.call_entry"
        elif parent == "plugin.sdk.plugin":
            from difflib import get_close_matches

            nearest = get_close_matches(last, sdk.__all__, n=1)
            reason = f"The SDK has no {last!r}" + "".join(f". Did you mean {n}?" for n in nearest)
        elif top in APPLICATION_PACKAGES and not name.startswith(self._own_package):
            is_own = (self._folder / f"{top}.py").exists() or (self._folder / top).is_dir()
            advice = f". Import the plugin's own {top} as .{top}" if is_own else ""
            reason = not_provided(name) + advice
            self._warn_once(reason)  # A plugin that guards the import would hide why.
            # A constant has no stand-in, which could pass for its value.
            if not (is_own or last.isupper()) and would_fail_the_load(
                sys._getframe(1), self._folder
            ):
                return ModuleSpec(name, StandInLoader(), is_package=True)
        else:
            return None
        # `from a import b` also ends here. Python hides the reason if the error is named "a.b".
        raise ModuleNotFoundError(reason, name=parent or name)
