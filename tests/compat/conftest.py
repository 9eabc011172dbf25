import shutil

import pytest

from nekohost.testing import Harness


@pytest.fixture(scope="module")
def shared_host(tmp_path_factory):
    with Harness(tmp_path_factory.mktemp("neko")) as harness:
        yield harness


@pytest.fixture
def neko(shared_host):
    """These tests are about workers, so they share a host, which takes longer to start."""
    yield shared_host
    for plugin in list(shared_host.host.plugins):
        shared_host.do(shared_host.host.remove, plugin.id)
        shutil.rmtree(plugin.storage_dir, ignore_errors=True)
    shared_host.pushes.clear()
    shared_host.logs.clear()
