import os
import shutil

import pytest

from support import EXAMPLES, serve


@pytest.fixture
def long_run():
    """Whether to run the long forms, as docs/reliability.md describes."""
    return bool(os.environ.get("NEKOHOST_LONG_TESTS"))


@pytest.fixture
def server(tmp_path, shared_provider):
    """A copy of the examples. The environment names the model, so no request can change it."""
    plugins = shutil.copytree(EXAMPLES, tmp_path / "examples")
    with serve(tmp_path / "data", plugins, env=shared_provider.environ) as server:
        yield server
