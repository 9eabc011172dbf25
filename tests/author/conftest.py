import pytest

from packages.samples import Wheels


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    return Wheels(tmp_path, monkeypatch)
