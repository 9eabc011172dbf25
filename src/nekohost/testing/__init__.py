"""Test a plugin on a real host. Installing nekohost gives pytest the `neko` fixture."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nekohost.testing.harness import Harness, RunningPlugin

__all__ = ["Harness", "RunningPlugin"]


def __getattr__(name: str) -> object:
    # pytest imports this package in every run, also of projects that never use the fixture.
    if name in __all__:
        from nekohost.testing import harness

        return getattr(harness, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
