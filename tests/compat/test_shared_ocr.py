"""The OCR that N.E.K.O shares between plugins. The library is too large to install for a test."""

import pytest

from nekohost import HostError
from nekohost.host.libraries.imports import shipped_imports
from support import write_plugin

IMPORTS = """
from PIL import Image
from plugin.plugins._shared.rapidocr import rapidocr_support
from plugin.plugins._shared.rapidocr.ocr_backends import RapidOcrBackend
"""
READER = """
@plugin_entry()
def read(self, language=rapidocr_support.DEFAULT_RAPIDOCR_LANG_TYPE):
    backend = RapidOcrBackend(lang_type=language, install_target_dir_raw="", plugin_id="demo")
    backend.warmup_async()
    text, boxes = backend.extract_text_with_boxes(Image.new("L", (40, 30)))
    return [text, boxes[0].to_dict()]

@plugin_entry()
def status(self):
    return rapidocr_support.inspect_rapidocr_installation(plugin_id="demo")
"""
LIBRARY = """
def RapidOCR():
    corners = [[2, 1], [9, 2], [8, 6], [1, 5]]
    return lambda image: ([[corners, image.mode, 0.5], [corners, "猫", 0.9]], [0.1])
"""


def reader(load, library):
    return load(READER, module=IMPORTS, files={"vendor/rapidocr_onnxruntime.py": library})


def test_a_plugin_reads_lines_with_their_boxes(load):
    plugin = reader(load, LIBRARY)
    box = {"text": "RGB", "left": 1, "top": 1, "right": 9, "bottom": 6, "score": 0.5}
    assert plugin.call("read") == ["RGB\n猫", box]
    assert plugin.call("status")["installed"]
    with pytest.raises(HostError, match="no OCR model for 'japan'"):
        plugin.call("read", language="japan")


def test_a_library_that_cannot_be_imported_fails_only_the_reading(load):
    plugin = reader(load, "raise ImportError('libGL.so.1 is missing')")
    assert plugin.call("status")["detail"] == "broken_runtime"
    with pytest.raises(HostError, match="libGL"):
        plugin.call("read")


def test_the_library_is_wanted_only_by_plugins_that_import_the_shared_ocr(tmp_path):
    assert shipped_imports(write_plugin(tmp_path, module=IMPORTS)) == {"rapidocr_onnxruntime"}
    other = write_plugin(tmp_path, id="other", module="from . import rapidocr")
    assert shipped_imports(other) == set()
