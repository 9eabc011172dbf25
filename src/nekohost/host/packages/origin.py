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

    def is_update_of(self, earlier: "Origin") -> bool:
        """Whether it is other code from the same place. A new commit often keeps its version."""
        is_same_place = self.kind != "file" and self.source == earlier.source
        return is_same_place and (self.revision or self.sha256) != (
            earlier.revision or earlier.sha256
        )
