from contextlib import AsyncExitStack

import pytest

from nekohost import Host
from support import write_plugin


@pytest.fixture
def plugins(tmp_path):
    """Write a plugin into the folder of plugins that `open_host` serves."""

    def write(id, body="", *, manifest="", runtime="", **options):
        manifest = f"{manifest}\n[plugin_runtime]\nauto_start = true\n{runtime}"
        return write_plugin(tmp_path / "プラグイン", body, id=id, manifest=manifest, **options)

    return write


@pytest.fixture
async def open_host(tmp_path):
    async with AsyncExitStack() as hosts:

        async def open_host(*paths):
            host = Host(*(paths or [tmp_path / "プラグイン"]), data=tmp_path / "データ")
            return await hosts.enter_async_context(host)

        yield open_host
