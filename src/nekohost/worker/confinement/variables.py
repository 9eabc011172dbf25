"""Noticing that a plugin asks for an environment variable which the host has withheld."""

import os
import sys
from typing import Any

from nekohost.support.environment import looks_secret
from nekohost.wire.policy import Policy, is_inside
from nekohost.worker.confinement.refusals import Refusal, refusals

_INTERMEDIARIES = ("os", "collections.abc", "_collections_abc", "posixpath", "ntpath", __name__)


class WithheldVariableError(KeyError, PermissionError):
    """A `KeyError` too, so that `os.getenv` gives its default."""

    def __str__(self) -> str:
        return str(self.args[-1])


def watch_variables(policy: Policy) -> None:
    def is_asked_by_plugin() -> bool:
        frame: Any = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") in _INTERMEDIARIES:
            frame = frame.f_back
        file, vendor = frame.f_code.co_filename, f"{policy.folder}{os.sep}vendor"
        return is_inside(file, policy.folder) and not is_inside(file, vendor)

    class Environment(os._Environ):  # type: ignore[type-arg]
        def __getitem__(self, name: str) -> Any:
            try:
                return super().__getitem__(name)
            except KeyError:
                right = policy.withheld.get(name.upper() if sys.platform == "win32" else name)
                if right is None:
                    raise
            refusal = Refusal(right, f"read the environment variable {name}")
            # Libraries look for many settings that they do not need. A key is another matter.
            quietly = not (looks_secret(name) or is_asked_by_plugin())
            error = WithheldVariableError(name, refusals.explain(refusal))
            raise refusals.mark(error, refusal, quietly)

    os.environ.__class__ = Environment
