"""Where a package came from."""

from typing import Literal

from msgspec import Struct

OriginKind = Literal["file", "url", "git", "github", "market"]


class Origin(Struct, frozen=True):
    kind: OriginKind
    source: str
    """As `nekohost install` takes it. For an upload, the file's name."""
    sha256: str | None
    """Of the archive. A folder has none."""
    revision: str | None = None
    """The Market's version, a release's tag, or a commit."""
    publisher: str = ""
    """What all of its releases share: the Market's id, a repository, or a folder of a site."""
