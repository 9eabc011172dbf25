"""Which files the host reads on a plugin's behalf.

The host can read much that a confined plugin cannot. The plugin chooses these paths, and can make
links in its own folders at any moment, so the host goes by where a file really is.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from nekohost.host.surfaces.static import file_inside
from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_text
from nekohost.support.plain_files import pinned
from nekohost.wire.rights import Right, RightKind, Rights

_PROCESSES = Path("/proc")


@dataclass(frozen=True)
class PluginFiles:
    folder: Path
    """Its code."""
    own: tuple[Path, ...]
    """Its other folders, with no link in their paths."""
    data_root: Path
    rights: Rights

    def may_read(self, path: Path) -> bool:
        """`path` has no link in it."""
        code = self.folder.resolve()
        if any(map(path.is_relative_to, self.own)):
            return True
        if path.is_relative_to(self.data_root):
            return path.is_relative_to(code) and self.data_root in code.parents
        granted = self.rights.allows(Right(RightKind.READ, str(path)))
        return path.is_relative_to(code) or (granted and not path.is_relative_to(_PROCESSES))

    def find(self, folder: Path, name: str) -> Path | None:
        """Like `file_inside`, but only a file that the plugin could read itself."""
        path = file_inside(folder, name)
        return path if path and self.may_read(path) else None

    @contextmanager
    def pinned(self, path: Path) -> Iterator[Path]:
        """A name to read `path` by. Raises `HostError` unless the plugin could read it itself."""
        with ExitStack() as held:
            try:
                name = held.enter_context(pinned(path, self.may_read))
            except OSError as error:
                code = Code.FORBIDDEN if isinstance(error, PermissionError) else Code.NOT_FOUND
                raise HostError(code, f"{path} cannot be read: {error.strerror}.") from error
            yield name

    def read_text(self, name: str) -> str:
        """A file of the plugin's code folder. Raises `HostError`."""
        path = self.find(self.folder, name)
        if path is None:
            message = f"{name} is not a file in {self.folder}. Correct `entry`."
            raise HostError(Code.NOT_FOUND, message)
        with self.pinned(path) as file:
            try:
                return read_text(file)
            except HostError as error:
                message = error.message.replace(str(file), str(path))
                raise HostError(Code.INVALID_FILE, message) from error
