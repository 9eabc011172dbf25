"""A data folder as one file, and back.

Both run in the command's own process, so a host that is serving does no work for them. A backup
is what a power cut would leave of each file, which the host and SQLite know how to recover from.
"""

from nekohost.backup.reading import restore
from nekohost.backup.writing import back_up

__all__ = ["back_up", "restore"]
