"""A process together with everything that it started."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process


def tree_of(pid: int) -> Iterator["Process"]:
    """The process, then its descendants, even those outside its group. Empty if it has ended."""
    import psutil  # The fork server needs it only once the host is gone.

    with suppress(psutil.Error):
        yield (root := psutil.Process(pid))
        yield from root.children(recursive=True)


def kill_tree(pid: int) -> None:
    import psutil

    for process in list(tree_of(pid)):  # A dead parent no longer leads to its children.
        with suppress(psutil.Error):
            process.kill()
