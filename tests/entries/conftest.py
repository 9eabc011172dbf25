import pytest

from nekohost.testing import Harness


@pytest.fixture(params=["fork", "spawn"])
def neko(request, tmp_path):
    """Every test of entries runs with both ways of starting a worker."""
    with Harness(tmp_path / "data", spawn=request.param == "spawn") as harness:
        yield harness
