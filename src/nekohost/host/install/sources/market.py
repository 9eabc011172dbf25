"""N.E.K.O's Plugin Market. Whatever it says is a stranger's text."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from msgspec import Struct

from nekohost.host.install.sources import web
from nekohost.host.install.sources.release import Release, bad_source, is_newer
from nekohost.host.packages.origin import Origin
from nekohost.support.errors import Code, HostError
from nekohost.support.phrases import phrased

T = TypeVar("T")

PAGE_SIZE = 30
MAX_README_CHARACTERS = 100_000
_LARGEST_PAGE = 100
_MOST_PAGES_READ = 50
_MAX_DESCRIPTION_CHARACTERS = 1000


class Listing(Struct):
    id: str
    """The Market's own, which is not the plugin's."""
    slug: str
    name: str
    description: str
    author: str
    repository: str | None
    tags: list[str]
    downloads: int
    version: str | None
    """None if it has no release."""


class Listings(Struct):
    items: list[Listing]
    total: int
    page: int
    pages: int


class _Version(Struct):
    version: str
    package_url: str | None = None
    package_sha256: str | None = None
    payload_hash: str | None = None
    is_latest: bool = False
    yanked_at: str | None = None
    yanked_reason: str | None = None


class _Plugin(Struct):
    id: int | str
    name: str
    slug: str | None = None
    description: str | None = None
    short_description: str | None = None
    author_name: str | None = None
    repo_url: str | None = None
    tags: list[str] | None = None
    download_count: int | None = None
    latest_version: _Version | None = None


class _Page(Struct):
    items: list[_Plugin]
    total: int


class _Readme(Struct):
    content: str | None = None


async def search(text: str = "", page: int = 1, size: int = PAGE_SIZE) -> Listings:
    """The most downloaded come first."""
    order = {"sort_by": "download_count", "sort_order": "desc", "channel": "stable"}
    words = {"q": text.strip()} if text.strip() else {}
    found = await _get("/plugins", _Page, **words, **order, page=page, page_size=size)
    return Listings(list(map(_listing, found.items)), found.total, page, -(-found.total // size))


async def find(slug: str) -> Listing:
    """The Market has no route for a slug, and its search may not look at one."""
    for text in (slug, ""):
        for page in range(1, _MOST_PAGES_READ + 1):
            found = await search(text, page, _LARGEST_PAGE)
            if listing := next((it for it in found.items if it.slug.lower() == slug.lower()), None):
                return listing
            if page >= found.pages:
                break
    message = f"The Market has no plugin {slug[:200]!r}. Look for it with `nekohost search`."
    raise HostError(Code.NOT_FOUND, phrased(message, "not_in_market", slug=slug))


async def readme(listing: Listing) -> str:
    """Markdown. Empty if it has none."""
    try:
        found = await _get(f"/plugins/{quote(listing.id, safe='')}/readme", _Readme)
    except HostError as error:
        if error.code == Code.NOT_FOUND:
            return ""
        raise
    return (found.content or "")[:MAX_README_CHARACTERS]


@dataclass(frozen=True)
class MarketSource:
    slug: str
    version: str | None = None
    market_id: str | None = None

    def __post_init__(self) -> None:
        if not self.slug:
            raise bad_source("market:", "a slug must follow, as `nekohost search` shows it")

    async def release(self) -> Release:
        market_id = self.market_id or (await find(self.slug)).id
        versions = await self._versions(market_id)
        chosen = self._choose(versions)
        if chosen.yanked_at:
            raise self._withdrawn(chosen)
        sha256 = (chosen.package_sha256 or "").lower()
        if not (chosen.package_url and re.fullmatch(r"(?!0+$)[0-9a-f]{64}", sha256)):
            message = (
                f"{self.slug} {chosen.version} is refused: the Market lacks its package's address "
                "or SHA-256, so it cannot be checked."
            )
            raise HostError(Code.INVALID_FILE, message)
        origin = Origin("market", f"market:{self.slug}", sha256, chosen.version, market_id)
        save = partial(web.download, chosen.package_url, _api())
        yanked = frozenset(each.version for each in versions if each.yanked_at)
        return Release(origin, save, chosen.payload_hash, yanked)

    async def _versions(self, market_id: str) -> list[_Version]:
        path = f"/plugins/{quote(market_id, safe='')}/versions"
        channel = {} if self.version else {"channel": "stable"}
        try:
            return await _get(path, list[_Version], include_yanked="true", **channel)
        except HostError as error:
            if error.code != Code.NOT_FOUND:
                raise
            message = f"The Market no longer has {self.slug}."
            raise HostError(
                Code.NOT_FOUND, phrased(message, "not_in_market", slug=self.slug)
            ) from None

    def _choose(self, versions: list[_Version]) -> _Version:
        if self.version:
            choices = [each for each in versions if each.version == self.version]
        else:
            usable = [each for each in versions if not each.yanked_at]
            choices = [each for each in versions if each.is_latest] or usable or versions
        if not choices:
            wanted = f"version {self.version}" if self.version else "release"
            raise HostError(Code.NOT_FOUND, f"The Market has no {wanted} of {self.slug}.")
        newest = choices[0]
        for each in choices:
            newest = each if is_newer(each.version, newest.version) else newest
        return newest

    def _withdrawn(self, version: _Version) -> HostError:
        reason = (
            f" The reason given: {version.yanked_reason[:300]}" if version.yanked_reason else ""
        )
        message = f"{self.slug} {version.version} is refused: its author has yanked it.{reason}"
        message = phrased(message, "yanked", slug=self.slug, version=version.version)
        return HostError(Code.CONFLICT, message)


def _listing(plugin: _Plugin) -> Listing:
    repository = plugin.repo_url or ""
    description = plugin.short_description or plugin.description or ""
    return Listing(
        id=str(plugin.id),
        slug=plugin.slug or str(plugin.id),
        name=plugin.name,
        description=description[:_MAX_DESCRIPTION_CHARACTERS],
        author=plugin.author_name or "",
        repository=repository if repository.startswith("https://") else None,
        tags=plugin.tags or [],
        downloads=plugin.download_count or 0,
        version=plugin.latest_version.version if plugin.latest_version else None,
    )


def _api() -> str:
    address = web.configured_address("NEKO_MARKET_API_URL", "https://market.project-neko.cn")
    return f"{address.removesuffix('/api/v1')}/api/v1"


async def _get(path: str, shape: type[T], **query: Any) -> T:
    parameters = f"?{urlencode(query, errors='replace')}" if query else ""
    return await web.get_json(f"{_api()}{path}{parameters}", shape)
