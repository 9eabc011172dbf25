from contextlib import aclosing

import pytest

from models.mocks import MOCKS
from nekohost.models import Models
from nekohost.support.layout import Layout


@pytest.fixture(autouse=True)
def no_model_in_the_environment(monkeypatch):
    for variable in ("NEKOHOST_MODEL_URL", "NEKOHOST_MODEL", "NEKOHOST_MODEL_KEY"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(params=MOCKS, ids=lambda mock: mock.protocol)
def mock(request):
    """Each protocol's mock provider in turn."""
    with request.param() as provider:
        yield provider


@pytest.fixture
async def models(tmp_path):
    async with aclosing(Models(Layout(tmp_path))) as models:
        yield models
