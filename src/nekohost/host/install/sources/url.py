"""A package at an address."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Self

from nekohost.host.install.sources.release import Release, bad_source
from nekohost.host.install.sources.web import check_address, download
from nekohost.host.packages.origin import Origin


@dataclass(frozen=True)
class UrlSource:
    url: str
    publisher: str
    sha256: str | None

    @classmethod
    def parse(cls, url: str) -> Self:
        parts = check_address(url)
        pin = re.fullmatch(r"sha256=([0-9a-f]{64})", parts.fragment.lower())
        if parts.fragment and not pin:
            raise bad_source(url, "only sha256= and 64 hex digits may follow its #")
        return cls(url, parts.netloc + parts.path.rpartition("/")[0], pin[1] if pin else None)

    async def release(self) -> Release:
        origin = Origin("url", self.url, self.sha256, None, self.publisher)
        return Release(origin, partial(download, self.url.partition("#")[0], None))
