import pytest

from nekohost.support.layout import Layout
from packages.samples import wheels  # noqa: F401


@pytest.fixture
def layout(tmp_path):
    return Layout(tmp_path / "データ")
