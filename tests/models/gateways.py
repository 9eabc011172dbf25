from contextlib import contextmanager

from nekohost.models.gateway import offering_models
from support import entered

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
OFFLINE = "[permissions.require]\n"
USAGES = """
[plugin.models.chat]
label = "Small talk"
[plugin.models.look]
capabilities = ["text", "image_input"]
"""


@contextmanager
def offering(harness, provider=None):
    """Put the saved models, and `provider` among them, in place of the harness's scripted one."""
    with entered(harness, offering_models(harness.host)) as gateway:
        if provider:
            harness.do(gateway.models.saved.add, provider.settings)
        yield gateway
