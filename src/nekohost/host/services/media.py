"""Images that plugins have uploaded. They are kept in memory, for a while."""

import re
import secrets
import time
from typing import NamedTuple

from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB
from nekohost.wire.limits import MAX_IMAGE_BYTES

KEPT_SECONDS = 30 * 60
MAX_KEPT_BYTES = 128 * MIB
MAX_KEPT_IMAGES = 4096
MAX_IMAGES_PER_CARD = 32

_ADDRESS = re.compile(r"/media/([\w-]+)")


class _Image(NamedTuple):
    jpeg: bytes
    expires: float


class Media:
    """When it is full, the oldest image goes."""

    def __init__(self) -> None:
        self.origin = ""
        """Where the host is served, if it is."""
        self._images: dict[str, _Image] = {}
        self._bytes = 0

    def add(self, jpeg: bytes) -> str:
        """Returns the image's URL."""
        if len(jpeg) > MAX_IMAGE_BYTES:
            raise HostError(Code.TOO_LARGE, f"An image may be at most {MAX_IMAGE_BYTES:,} bytes.")
        media_id = secrets.token_urlsafe(18)
        self._images[media_id] = _Image(jpeg, time.monotonic() + KEPT_SECONDS)
        self._bytes += len(jpeg)
        self._evict()
        return f"{self.origin}/media/{media_id}"

    def get(self, media_id: str) -> bytes | None:
        self._evict()
        image = self._images.get(media_id)
        return image.jpeg if image else None

    def at(self, url: str) -> bytes | None:
        """The image that `add` gave this URL for. Nothing is ever fetched."""
        prefix = f"{self.origin}/media/"
        return self.get(url.removeprefix(prefix)) if url.startswith(prefix) else None

    @staticmethod
    def ids_in(markup: str) -> list[str]:
        """The images that a card's HTML and CSS name, kept or not."""
        return list(dict.fromkeys(_ADDRESS.findall(markup)))[:MAX_IMAGES_PER_CARD]

    def _evict(self) -> None:
        while self._images:
            media_id, oldest = next(iter(self._images.items()))
            full = self._bytes > MAX_KEPT_BYTES or len(self._images) > MAX_KEPT_IMAGES
            if not full and oldest.expires > time.monotonic():
                return
            self._bytes -= len(self._images.pop(media_id).jpeg)
