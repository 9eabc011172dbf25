"""`plugin.plugins._shared.rapidocr`: reading text in an image, with `rapidocr_onnxruntime`.

The library comes with one set of models, for Chinese and English. No others are downloaded.
"""

import os
import threading
from dataclasses import asdict, dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from nekohost.wire.messages import Table

_LIBRARY = "rapidocr_onnxruntime"
_LANGUAGES = ("ch", "en")
_LOADING = threading.Lock()

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Else ONNX Runtime reports to its makers.

DEFAULT_RAPIDOCR_ENGINE_TYPE = "onnxruntime"
DEFAULT_RAPIDOCR_LANG_TYPE = "ch"
DEFAULT_RAPIDOCR_MODEL_TYPE = "mobile"
DEFAULT_RAPIDOCR_OCR_VERSION = "PP-OCRv4"


@dataclass
class OcrTextBox:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    score: float

    def to_dict(self) -> Table:
        return asdict(self)


def inspect_rapidocr_installation(*, lang_type: str = "", **_: object) -> Table:
    """Names the models that would be used, whichever were asked for."""
    detail, error = "installed", ""
    if (lang_type or DEFAULT_RAPIDOCR_LANG_TYPE) not in _LANGUAGES:
        detail = "missing_model_files"
        error = f"nekohost has no OCR model for {lang_type!r}. Use {' or '.join(_LANGUAGES)}."
    elif not find_spec(_LIBRARY):
        detail, error = "missing", f"{_LIBRARY} is not installed. The plugin's log says why."
    else:
        try:
            import_module(_LIBRARY)
        except ImportError as failure:  # OpenCV needs system libraries that a server may lack.
            detail, error = "broken_runtime", f"{_LIBRARY} cannot be imported: {failure}"
    return {
        "installed": not error,
        "can_install": False,
        "can_download_models": False,
        "detail": detail,
        "runtime_error": error,
        "engine_type": DEFAULT_RAPIDOCR_ENGINE_TYPE,
        "model_type": DEFAULT_RAPIDOCR_MODEL_TYPE,
        "ocr_version": DEFAULT_RAPIDOCR_OCR_VERSION,
    }


class RapidOcrBackend:
    def __init__(self, *, lang_type: str = "", **_: object) -> None:
        self._lang_type = lang_type

    def is_available(self) -> bool:
        return not self._obstacle()

    def warmup_async(self, logger: object = None) -> None:
        """Loads the models in the background."""
        threading.Thread(target=lambda: self._obstacle() or self._engine(), daemon=True).start()

    def close(self) -> None:
        """The models stay, since all backends of the process share them."""

    def extract_text(self, image: Any) -> str:
        return self.extract_text_with_boxes(image)[0]

    def extract_text_with_boxes(self, image: Any) -> tuple[str, list[OcrTextBox]]:
        """`image` is Pillow's. Each line of the text has a box."""
        lines, _ = self._engine()(image.convert("RGB"))
        boxes = []
        for corners, text, score in lines or ():
            xs, ys = zip(*corners, strict=True)
            boxes.append(OcrTextBox(text, min(xs), min(ys), max(xs), max(ys), float(score)))
        return "\n".join(box.text for box in boxes), boxes

    def _obstacle(self) -> str:
        return str(inspect_rapidocr_installation(lang_type=self._lang_type)["runtime_error"])

    def _engine(self) -> Any:
        if obstacle := self._obstacle():
            raise RuntimeError(obstacle)
        with _LOADING:
            return _shared_engine()


@cache
def _shared_engine() -> Any:
    return import_module(_LIBRARY).RapidOCR()
