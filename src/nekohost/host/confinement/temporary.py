"""A plugin's own temporary folder, which lasts as long as its worker."""

import hashlib
import os
import sys
import tempfile
from pathlib import Path

from nekohost.support.file_trees import delete_tree

_MAX_PARENT_CHARACTERS = 30  # The whole path of a Unix socket may have about 100.


def make_temporary_folder(storage_dir: Path) -> Path:
    """Its name comes from the plugin's storage, so that what a killed host left is cleared."""
    parent = os.path.realpath(tempfile.gettempdir())
    if sys.platform != "win32" and len(parent) > _MAX_PARENT_CHARACTERS:
        parent = os.path.realpath("/tmp") if os.access("/tmp", os.W_OK) else parent
    folder = Path(parent, f"nekohost-{hashlib.sha256(bytes(storage_dir)).hexdigest()[:12]}")
    if os.path.lexists(folder):
        delete_tree(folder)
    try:
        folder.mkdir(0o700)
    except FileExistsError:  # Another user has taken the name.
        return Path(tempfile.mkdtemp(prefix="nekohost-", dir=parent))
    return folder
