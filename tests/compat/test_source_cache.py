import sys

import pytest

from nekohost.worker.source_cache import remembered
from support import write_files

CHANGES = {
    "nothing": lambda folder: None,
    "a data file": lambda folder: write_files(folder, {"data/notes.txt": "Hello"}),
    "an edit": lambda folder: write_files(folder, {"a.py": "x = 22"}),
    "a new file": lambda folder: write_files(folder, {"more/c.py": ""}),
    "a deleted file": lambda folder: (folder / "b.py").unlink(),
    "a torn answer": lambda folder: next(folder.glob("__pycache__/*")).write_text("[["),
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_was_learned_from_the_source_holds_until_that_changes(tmp_path, monkeypatch, change):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    folder = write_files(tmp_path / "プラグイン", {"a.py": "x = 1", "b.py": ""})
    assert remembered(folder, "timer 時計", lambda: None) is None
    CHANGES[change](folder)
    expected = None if change in ("nothing", "a data file") else "anew"
    assert remembered(folder, "timer 時計", lambda: "anew") == expected
    assert remembered(folder, "timer other", lambda: "its own") == "its own"
