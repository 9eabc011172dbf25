"""A repository on GitHub: the package of its latest release, or else its source."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Self
from urllib.parse import quote, unquote

from msgspec import Struct

from nekohost.host.install.sources import web
from nekohost.host.install.sources.release import Release
from nekohost.host.packages.origin import Origin
from nekohost.host.packages.selection import SUFFIXES
from nekohost.support.errors import Code, HostError

_ADDRESS = re.compile(
    r"(?i:(?:https://)?(?:www\.)?github\.com)/(?P<repository>[\w-]+/(?!\.+(?:/|$))[\w.-]+?)"
    r"(?:\.git)?(?:/releases(?:/latest|/tag/(?P<tag>[^?#]+?))?|/tree/(?P<ref>[^?#]+?))?/?([?#].*)?",
    re.ASCII,
)
_JSON = {"Accept": "application/vnd.github+json"}
_ONLY_THE_HASH = {"Accept": "application/vnd.github.sha"}


class _Asset(Struct):
    name: str
    browser_download_url: str
    digest: str | None = None


class _Release(Struct):
    tag_name: str
    zipball_url: str
    assets: list[_Asset]


@dataclass(frozen=True)
class GitHubSource:
    repository: str
    tag: str | None = None
    """Of a release, in place of the latest."""
    ref: str | None = None
    """A branch, tag or commit whose source is wanted, whatever has been released."""
    plugin_id: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None for any other address, such as that of one file of a release."""
        if not (found := _ADDRESS.fullmatch(text)):
            return None
        tag, ref = (unquote(name) if name else None for name in found.group("tag", "ref"))
        return cls(found["repository"], tag, ref)

    def preferring(self, plugin_id: str) -> Self:
        """Of several packages in a release, it takes the one that is named for this plugin."""
        return replace(self, plugin_id=plugin_id)

    @property
    def address(self) -> str:
        rest = f"/releases/tag/{self.tag}" if self.tag else f"/tree/{self.ref}" if self.ref else ""
        return f"https://github.com/{self.repository}{quote(rest)}"

    async def release(self) -> Release:
        root = web.configured_address("NEKOHOST_GITHUB_API_URL", "https://api.github.com")
        api = f"{root}/repos/{self.repository}"
        try:
            published = None if self.ref else await self._published(api)
            revision, url, sha256 = (
                self._files_of(published) if published else await self._head(api)
            )
        except HostError as error:
            if error.code != Code.NOT_FOUND:
                raise
            remedy = "For a private repository, use git+https:// or git+ssh://."
            raise HostError(Code.NOT_FOUND, f"{self.address} is not found. {remedy}") from None
        origin = Origin("github", self.address, sha256, revision, self.repository.lower())
        return Release(origin, partial(web.download, url, api))

    async def _published(self, api: str) -> _Release | None:
        which = f"tags/{quote(self.tag, safe='')}" if self.tag else "latest"
        try:
            return await web.get_json(f"{api}/releases/{which}", _Release, _JSON)
        except HostError as error:
            if error.code == Code.NOT_FOUND:
                return None
            raise

    def _files_of(self, release: _Release) -> tuple[str, str, str | None]:
        packages = [each for each in release.assets if each.name.endswith(SUFFIXES)]
        own = [each for each in packages if each.name == f"{self.plugin_id}.neko-plugin"]
        bundles = [each for each in packages if each.name.endswith(".neko-bundle")]
        match own or bundles or packages:
            case []:
                return release.tag_name, release.zipball_url, None
            case [asset]:
                algorithm, _, digest = (asset.digest or "").partition(":")
                sha256 = digest.lower() if algorithm == "sha256" else None
                return release.tag_name, asset.browser_download_url, sha256
        urls = "\n".join(each.browser_download_url for each in packages)
        message = f"The release of {self.address} has several packages. Install one by its URL:"
        raise HostError(Code.CONFLICT, f"{message}\n{urls}")

    async def _head(self, api: str) -> tuple[str, str, None]:
        url = f"{api}/commits/{quote(self.ref or self.tag or 'HEAD', safe='')}"
        commit = (await web.get_bytes(url, _ONLY_THE_HASH)).decode("latin-1").strip()
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            raise web.unreadable(url, "it is not the hash of a commit")
        return commit, f"{api}/zipball/{commit}", None
