from contextlib import AsyncExitStack
from pathlib import Path

import httpx
import pytest

from browser import chromium, page  # noqa: F401
from nekohost.server.listening import listen
from nekohost.server.serving import serving
from nekohost.testing import Harness
from pages.embedding import Embedding, bundle

SHOWCASE = Path(__file__).parent / "showcase"
FOCUS_TIMER = Path(__file__).parents[2] / "examples/focus_timer"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A host that serves the showcase and the example, with the server's `address` on it."""
    with Harness(tmp_path_factory.mktemp("data")) as harness:
        listener, resources = listen(harness.host, 0), AsyncExitStack()
        harness.address = harness.do(resources.enter_async_context, serving(harness.host, listener))
        harness.showcase = harness.load(SHOWCASE)
        harness.load(FOCUS_TIMER)
        yield harness
        harness.do(resources.aclose)


@pytest.fixture(scope="module")
def client(served):
    headers = {"Authorization": f"Bearer {served.address.token}"}
    with httpx.Client(base_url=served.address.url, headers=headers, timeout=30) as client:
        yield client


@pytest.fixture(scope="module")
def embedding_bundle(tmp_path_factory):
    return bundle(tmp_path_factory.mktemp("embedding"))


@pytest.fixture
def view(page, served, embedding_bundle):  # noqa: F811
    """A signed-in browser that can show any surface."""
    served.showcase.call("reset")
    page.request.get(f"{served.address.url}/?token={served.address.token}", max_redirects=0)
    page.route("**/favicon.ico", lambda route: route.fulfill(status=204))
    page.goto(f"{served.address.url}/health")
    return Embedding(page, embedding_bundle)
