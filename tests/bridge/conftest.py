import pytest

from bridge.rig import DEMO
from support import serve, write_plugin


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    return write_plugin(tmp_path_factory.mktemp("plugins"), DEMO)


@pytest.fixture(scope="package")
def home(tmp_path_factory, demo):
    """The host that has the plugins."""
    with serve(tmp_path_factory.mktemp("ホーム"), demo) as server:
        assert server.plugin("demo")["status"] == "running"
        yield server
