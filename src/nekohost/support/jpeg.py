"""Fitting a picture of any format into a JPEG of bounded size."""

import io

from nekohost.support.sizes import MIB

MAX_SOURCE_BYTES = 32 * MIB
MAX_PIXELS = 4096 * 4096


def to_jpeg(data: bytes, within: tuple[int, int], quality: int) -> bytes:
    """The first frame, upright, on white, and shrunk to fit `within`.

    Raises `ValueError` for an empty or oversized picture, and `OSError` for one that is broken.
    """
    from PIL import Image, ImageOps

    if not 0 < len(data) <= MAX_SOURCE_BYTES:
        raise ValueError(f"An image must be 1 to {MAX_SOURCE_BYTES:,} bytes, not {len(data):,}.")
    too_large = f"An image may have at most {MAX_PIXELS:,} pixels. Scale it down."
    try:
        source = Image.open(io.BytesIO(data))
    except Image.DecompressionBombError as error:
        raise ValueError(too_large) from error
    if source.width * source.height > MAX_PIXELS:
        raise ValueError(too_large)

    picture = ImageOps.exif_transpose(source)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail(within)
    if picture.mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    output = io.BytesIO()
    picture.convert("RGB").save(output, "JPEG", quality=quality)
    return output.getvalue()
