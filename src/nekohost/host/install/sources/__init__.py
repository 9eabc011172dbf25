"""The places that a package can be fetched from. Nothing here knows what is installed."""

import re

from nekohost.host.install.sources.git import GitSource
from nekohost.host.install.sources.github import GitHubSource
from nekohost.host.install.sources.market import MarketSource
from nekohost.host.install.sources.release import Source, bad_source
from nekohost.host.install.sources.url import UrlSource
from nekohost.host.packages.origin import Origin

MAX_SOURCE_CHARACTERS = 2000


def parse_source(text: str) -> Source:
    """Raises `HostError` for what may not be fetched. It contacts nothing."""
    text = text.strip()
    if len(text) > MAX_SOURCE_CHARACTERS or not text.isprintable():
        raise bad_source(text, "it is too long, or holds a control character")
    if text.startswith("market:"):
        slug, _, version = text.removeprefix("market:").partition("@")
        return MarketSource(slug, version or None)
    if text.startswith("git+"):
        return GitSource.parse(text)
    if repository := GitHubSource.parse(text):
        return repository
    if re.match(r"https?://", text, re.IGNORECASE):
        is_repository = re.fullmatch(r"[^?#]+/[^/?#]*\.git/?(@[^?#]+)?", text.partition("://")[2])
        return GitSource.parse(text) if is_repository else UrlSource.parse(text)
    forms = "a package's URL, git+URL[@ref], a GitHub repository's address, or market:SLUG"
    raise bad_source(text, f"it is not {forms}", "unknown_source")


def source_of_updates(plugin_id: str, origin: Origin) -> Source:
    source = parse_source(origin.source)
    if isinstance(source, MarketSource):  # A slug can change, or pass to another plugin.
        return MarketSource(source.slug, market_id=origin.publisher)
    if isinstance(source, GitHubSource):
        return source.preferring(plugin_id)
    return source
