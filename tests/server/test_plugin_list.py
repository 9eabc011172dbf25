"""A long list of plugins."""

import asyncio
import json
from collections import Counter

from nekohost import Host
from nekohost.server.routes import plugins as routes
from nekohost.support.tasks import in_background
from support import write_plugin


async def test_other_work_goes_on_while_many_plugins_are_listed(tmp_path, monkeypatch):
    ids = [f"p{n:02}" for n in range(35)]
    for id in ids:
        write_plugin(tmp_path / "code", id=id, manifest="[plugin_runtime]\nenabled = false")
    turn, described, describe = 0, Counter(), routes.describe

    async def count_turns():
        nonlocal turn
        while True:
            turn += 1
            await asyncio.sleep(0)

    def counted(*args, **options):
        described[turn] += 1
        return describe(*args, **options)

    monkeypatch.setattr(routes, "describe", counted)
    monkeypatch.setattr(routes, "token_of", lambda request: None)
    async with (
        Host(tmp_path / "code", data=tmp_path / "data") as host,
        in_background(count_turns()),
    ):
        reply = await routes.list_plugins(None, host)
    assert [plugin["id"] for plugin in json.loads(reply.body)["plugins"]] == ids
    assert max(described.values()) <= 10
