"""A host for N.E.K.O plugins. Applications embed `Host`; plugins import `plugin.sdk.plugin`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nekohost.host import Host, HostError

__all__ = ["Host", "HostError"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Workers and the command line import this package too, and must not pay for the host.
    if name in __all__:
        from nekohost import host

        return getattr(host, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
