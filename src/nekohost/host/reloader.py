"""`serve --reload`."""

from nekohost.host.host import Host


async def reload_on_save(host: Host) -> None:
    raise NotImplementedError
