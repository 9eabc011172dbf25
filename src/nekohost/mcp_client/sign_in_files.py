"""What the host and a server's worker both know of signing in to that server."""

import shutil
from pathlib import Path
from typing import TypeVar

import msgspec

from nekohost.support.files import write_atomically

T = TypeVar("T")


class Grant(msgspec.Struct):
    url: str
    issuer: str
    """The authorization server of the first sign-in. No other is given the client's secret."""


class SignInFiles:
    """The SDK keeps the tokens in the same folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._challenge = folder / "challenge.json"
        self._grant = folder / "grant.json"

    @property
    def challenge(self) -> dict[str, str] | None:
        """What the server said, if it has asked for a sign-in since the last one."""
        return _read(self._challenge, dict[str, str])

    def note_challenge(self, parameters: dict[str, str] | None) -> None:
        if parameters is None:
            self._challenge.unlink(missing_ok=True)
        else:
            self._write(self._challenge, parameters)

    def grant_for(self, url: str) -> Grant | None:
        grant = _read(self._grant, Grant)
        return grant if grant and grant.url == url else None

    def note_grant(self, grant: Grant) -> None:
        self._write(self._grant, grant)
        self.note_challenge(None)

    def delete(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def _write(self, path: Path, value: object) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(path, msgspec.json.encode(value))


def _read(path: Path, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (FileNotFoundError, msgspec.DecodeError):
        return None  # Signing in again mends it.
