import os

import pytest


@pytest.fixture
def long_run():
    """Whether to run the long forms, as docs/reliability.md describes."""
    return bool(os.environ.get("NEKOHOST_LONG_TESTS"))
