"""A plugin may import a part of N.E.K.O as it loads, and need it for one feature only.

So that the rest of it works, such an import gives a stand-in, which fails when it is used.
"""

import dis
import os
from importlib.machinery import ModuleSpec
from importlib.util import Loader  # type: ignore[attr-defined]
from pathlib import Path
from traceback import walk_stack
from types import FrameType, ModuleType
from typing import NoReturn


def not_provided(name: str) -> str:
    return f"{name} is internal to the N.E.K.O application, and nekohost does not provide it"


class _StandIn(ModuleType):
    """For a module, a function or a class: an import does not say which it is after."""

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(not_provided(f"{self.__name__}.{name}"))

    def __call__(self, *args: object, **options: object) -> NoReturn:
        raise NotImplementedError(not_provided(self.__name__))

    __mro_entries__ = __getitem__ = __instancecheck__ = __or__ = __ror__ = __str__ = __call__


class StandInLoader(Loader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def would_fail_the_load(importing: FrameType, folder: Path) -> bool:
    """Whether the plugin is loading, and none of its code is ready to catch an ImportError."""
    prefix = f"{folder}{os.sep}"
    own = [frame for frame, _ in walk_stack(importing) if _file_of(frame).startswith(prefix)]
    importer = next(
        frame for frame, _ in walk_stack(importing) if not _file_of(frame).startswith("<frozen")
    )
    return importer in own and all(map(_is_unguarded_top_level, own))


def _file_of(frame: FrameType) -> str:
    return frame.f_code.co_filename


def _is_unguarded_top_level(frame: FrameType) -> bool:
    guarded = dis.Bytecode(frame.f_code).exception_entries  # type: ignore[attr-defined]
    is_guarded = any(each.start <= frame.f_lasti < each.end for each in guarded)
    return frame.f_code.co_name == "<module>" and not is_guarded
