"""Fitting a picture of any format into a JPEG of bounded size."""

import io
import math

from nekohost.support.sizes import MIB

MAX_SOURCE_BYTES = 32 * MIB
MAX_PIXELS = 4096 * 4096


def to_jpeg(
    data: bytes,
    within: tuple[int, int],
    quality: int,
    *,
    area: int = MAX_PIXELS,
    max_pixels: int = MAX_PIXELS,
) -> bytes:
    """The first frame, upright, on white, and shrunk to fit `within` and to `area` pixels.

    Raises `ValueError` for an empty or oversized picture, and `OSError` for one that is broken.
    """
    from PIL import Image, ImageOps

    if not 0 < len(data) <= MAX_SOURCE_BYTES:
        raise ValueError(f"An image must be 1 to {MAX_SOURCE_BYTES:,} bytes, not {len(data):,}.")
    too_large = f"An image may have at most {max_pixels:,} pixels. Scale it down."
    try:
        source = Image.open(io.BytesIO(data))
    except Image.DecompressionBombError as error:
        raise ValueError(too_large) from error
    if source.width * source.height > max_pixels:
        raise ValueError(too_large)

    scale = min(1, math.sqrt(area / (source.width * source.height)))
    longest = max(1, int(max(source.size) * scale))
    # A large JPEG is decoded at a fraction of its size, and so in a fraction of the memory.
    source.draft(None, (math.ceil(source.width * scale), math.ceil(source.height * scale)))
    picture = ImageOps.exif_transpose(source)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((min(within[0], longest), min(within[1], longest)))
    if picture.mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    output = io.BytesIO()
    picture.convert("RGB").save(output, "JPEG", quality=quality)
    return output.getvalue()
