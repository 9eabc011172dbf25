"""A host for N.E.K.O plugins. Applications embed `Host`; plugins import `plugin.sdk.plugin`."""

from nekohost.support.version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nekohost.host import Host, HostError

__all__ = ["Host", "HostError"]


def __getattr__(name: str) -> object:
    # Workers and the command line import this package too, and must not pay for the host.
    if name in __all__:
        from nekohost import host

        return getattr(host, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
