"""Pointing Python, its children and SQLite to the one temporary folder that they may use."""

import os
import sys
from contextlib import closing
from functools import cache


def use_temporary_folder(folder: str) -> None:
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), folder))
    if tempfile := sys.modules.get("tempfile"):  # It may have read the variables already.
        vars(tempfile)["tempdir"] = folder


@cache
def use_temporary_folder_in_sqlite(folder: str) -> None:
    """A fork server's SQLite has read the variables already. This costs half a megabyte."""
    import sqlite3

    with closing(sqlite3.Connection(":memory:")) as connection:
        quoted = folder.replace("'", "''")
        connection.execute(f"PRAGMA temp_store_directory = '{quoted}'")
