"""Images on their way to a model."""

import base64
import io
import struct
from dataclasses import dataclass, field

from nekohost.host.services.conversation import FrameSource
from nekohost.support.jpeg import MAX_PIXELS, to_jpeg
from nekohost.support.sizes import KIB, MIB
from nekohost.wire.messages import Table

MODEL_SIZE = (4096, 4096)
MODEL_AREA = 1600 * 1000
"""A bound on the area, whatever the shape, keeps the text of a tall screenshot readable."""
MAX_PHOTO_PIXELS = 64_000_000
TOOL_IMAGE_SIZE = (1280, 720)
MODEL_QUALITY = 80
MAX_PICTURES = 8
"""In one message to the model."""
MAX_TOOL_IMAGES = 2
MAX_TOOL_IMAGE_BASE64 = 2 * MIB
TOOL_IMAGE_BUDGET_BASE64 = 500 * KIB
MAX_CAPTION_CHARACTERS = 2000

UNREADABLE = (ValueError, OSError, SyntaxError, RuntimeError, LookupError, TypeError, struct.error)
"""What base64 and Pillow's decoders raise for bytes that are no image."""


@dataclass(eq=False)
class Picture:
    data: bytes
    mime: str
    source: FrameSource
    metadata: Table = field(default_factory=dict)
    caption: str = ""
    was_sent: bool = False

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()


def fit(data: bytes, source: FrameSource, **metadata: str) -> Picture:
    """Slow, so call it on a thread. Raises one of `UNREADABLE`."""
    max_pixels = MAX_PHOTO_PIXELS if source == "user" else MAX_PIXELS
    jpeg = to_jpeg(data, MODEL_SIZE, MODEL_QUALITY, area=MODEL_AREA, max_pixels=max_pixels)
    return Picture(jpeg, "image/jpeg", source, metadata)


def why_unreadable(error: Exception) -> str:
    return str(error) if isinstance(error, ValueError) else "It is not an image, or is damaged."


def read_tool_images(images: object, tool_name: str) -> tuple[list[Picture], list[str]]:
    """The usable images, and a warning for each that was changed or dropped."""
    if not isinstance(images, list):
        return [], ["The images were dropped: `images` must be a list."]
    pictures, warnings = [], []
    for number, image in enumerate(images[:MAX_TOOL_IMAGES], 1):
        try:
            picture, was_changed = _read_tool_image(image, tool_name)
        except UNREADABLE as error:
            warnings.append(f"Image {number} was dropped. {why_unreadable(error)}")
            continue
        pictures.append(picture)
        if was_changed:
            warnings.append(f"Image {number} was re-encoded as a JPEG of at most 1280x720.")
    if len(images) > MAX_TOOL_IMAGES:
        warnings.append(f"Only the first {MAX_TOOL_IMAGES} of {len(images)} images were read.")
    return pictures, warnings


def _read_tool_image(image: object, tool_name: str) -> tuple[Picture, bool]:
    if not (isinstance(image, dict) and isinstance(encoded := image.get("data_b64"), str)):
        raise ValueError("It has no data_b64.")
    if len(encoded) > MAX_TOOL_IMAGE_BASE64:
        raise ValueError("It is over 2 MiB in base64.")
    data = base64.b64decode(encoded)
    mime = _usable_type(data) if len(encoded) <= TOOL_IMAGE_BUDGET_BASE64 else None
    if mime:
        picture = Picture(data, mime, "plugin", {"tool_name": tool_name})
    else:
        jpeg = to_jpeg(data, TOOL_IMAGE_SIZE, MODEL_QUALITY)
        picture = Picture(jpeg, "image/jpeg", "plugin", {"tool_name": tool_name})
        if len(picture.base64) > TOOL_IMAGE_BUDGET_BASE64:
            raise ValueError("It is over 500 KiB in base64 even when re-encoded.")
    picture.caption = str(image.get("vision_prompt") or "")[:MAX_CAPTION_CHARACTERS]
    return picture, mime is None


def _usable_type(data: bytes) -> str | None:
    """The type of a sound JPEG or PNG. A provider fails the whole request for any other bytes."""
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG"))
    except (OSError, Image.DecompressionBombError):
        return None
    if image.width * image.height > MAX_PIXELS:
        return None
    image.load()
    return "image/png" if image.format == "PNG" else "image/jpeg"
