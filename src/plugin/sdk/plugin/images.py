"""`ctx.images`: images that are too large to travel inside a message."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from nekohost.support.jpeg import to_jpeg
from nekohost.wire.limits import MAX_IMAGE_BYTES
from nekohost.wire.messages import Table, UploadImage
from plugin.sdk.plugin.link import HostLink, ask


class Images:
    def __init__(self, link: HostLink) -> None:
        self._link = link
        self._decoders = ThreadPoolExecutor(max_workers=2)  # A decoded image can take 64 MB.

    async def upload(self, data: bytes, *, mime: str | None = None, timeout: float = 3.0) -> Table:
        """Keep an image on the host for a while, as JPEG, and return a part for `push_message`.

        The format is read from the data; `mime` is not consulted.
        """
        if not isinstance(data, bytes | bytearray):
            raise TypeError(f"An image must be bytes, not {type(data).__name__}.")
        if not timeout > 0:
            raise ValueError(f"timeout must be above 0, not {timeout}.")
        async with asyncio.timeout(timeout):
            decoding = self._decoders.submit(to_jpeg, bytes(data), (2048, 2048), 88)
            jpeg = await asyncio.wrap_future(decoding)
            if len(jpeg) > MAX_IMAGE_BYTES:
                raise ValueError(f"As JPEG the image is over {MAX_IMAGE_BYTES:,} bytes.")
            url = await ask(self._link, UploadImage(jpeg), None)
        return {"type": "image", "url": url, "mime": "image/jpeg"}
