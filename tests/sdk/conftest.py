"""With NEKOHOST_TEST_ON_NODE=1, each plugin of these tests runs on a node, across a real NATS."""

import os

import pytest

from nekohost.host.config import Config
from nekohost.host.manifest import read_manifest
from nekohost.testing.harness import RunningPlugin
from support import wait_for


class PluginOnNode(RunningPlugin):
    def __init__(self, harness, plugin_id, node):
        super().__init__(harness, plugin_id)
        self._node = node

    @property
    def storage_dir(self):
        return self._node.data / "plugins" / self.id


@pytest.fixture(autouse=bool(os.environ.get("NEKOHOST_TEST_ON_NODE")))
def on_node(neko, tmp_path_factory, monkeypatch):
    from cluster.rig import Cluster, Nats

    host, scratch, nodes = neko.host, tmp_path_factory.mktemp("cluster"), {}

    def load(folder, *, config=None, allow=()):
        manifest = read_manifest(folder)
        id = manifest.id
        if config:
            Config(manifest, host.layout.storage_dir(id)).update(config)
        if id not in nodes:
            # It joins disabled, so that its first start is the one below, as it is locally.
            neko.do(host.preferences.change, id, enabled=False)
            nodes[id] = cluster.node(id, folder)
            wait_for(lambda: cluster.state(id) == ("stopped", id))
            neko.do(host.preferences.change, id, enabled=None)
        neko.do(host.allow, id, *allow)
        neko.do(host.start, id)
        return PluginOnNode(neko, id, nodes[id])

    with Nats(scratch / "nats") as nats, Cluster(neko, nats.url, scratch) as cluster:
        monkeypatch.setattr(neko, "load", load)
        yield
