from pathlib import Path

import httpx
import pytest

from browser import chromium, page, sign_in  # noqa: F401
from pages.embedding import Embedding, bundle
from support import EXAMPLES, serving_over_http

SHOWCASE = Path(__file__).parent / "showcase"


@pytest.fixture(scope="module")
def served(shared_host):
    """A host that serves the showcase and the example, with the server's `address` on it."""
    with serving_over_http(shared_host) as shared_host.address:
        shared_host.showcase = shared_host.load(SHOWCASE)
        shared_host.load(EXAMPLES / "focus_timer")
        yield shared_host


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
    sign_in(page, served.address)
    page.route("**/favicon.ico", lambda route: route.fulfill(status=204))
    page.goto(f"{served.address.url}/health")
    return Embedding(page, embedding_bundle)
