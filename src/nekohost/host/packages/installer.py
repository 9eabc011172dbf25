"""`Installer(host)`, the documented other spelling of `host.installer`."""

from typing import Protocol, TypeVar

T_co = TypeVar("T_co", covariant=True)


class _HasInstaller(Protocol[T_co]):
    @property
    def installer(self) -> T_co: ...


def Installer(host: _HasInstaller[T_co]) -> T_co:
    return host.installer
