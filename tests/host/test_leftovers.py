"""What a plugin sends past its SDK, or leaves on the disk, harms nothing else."""

import subprocess
import sys

import pytest

from nekohost import HostError
from nekohost.host.plugins.plugin_views import describe

FORGING = """
@plugin_entry()
async def forge(self, depth: int):
    from nekohost.wire.messages import PagesChanged

    action = {"id": "deep", "kind": "url"}
    for _ in range(depth):
        action = {**action, "inner": action}
    self.ctx.link.notify(PagesChanged(None, [{"kind": "url"}, action]))
"""
DELETING = """
import os, pathlib, tempfile
from nekohost.support.file_trees import delete_tree

if hasattr(os, "getuid") and os.getuid() == 0:  # No mode stops root.
    os.setuid(65534)
folder = pathlib.Path(tempfile.mkdtemp())
(folder / "a/b").mkdir(parents=True)
(folder / "a/b/file").touch(0o400)
(folder / "a/b").chmod(0o500)
(folder / "a").chmod(0)
delete_tree(folder)
assert not folder.exists()
"""


async def test_a_forged_menu_leaves_the_plugin_listable(plugins, open_host):
    plugins("demo", FORGING)
    host = await open_host()

    await host.call("demo", "forge", {"depth": 1})
    assert [each["id"] for each in describe(host.plugins["demo"]).list_actions] == ["deep"]
    with pytest.raises(HostError, match="exited before it answered"):
        await host.call("demo", "forge", {"depth": 600})

    assert describe(host.plugins["demo"]).id == "demo"
    assert "nested more than" in str(host.plugins["demo"].log.tail(10))


def test_read_only_folders_are_deleted():
    subprocess.run([sys.executable, "-c", DELETING], check=True)
