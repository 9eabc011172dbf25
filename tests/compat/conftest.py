import pytest


@pytest.fixture
def neko(reused_host):
    return reused_host
