"""A description of a plugin, for its author's own use. The host reads only the manifest."""

from dataclasses import dataclass, field

from plugin.sdk import SDK_VERSION


@dataclass
class PluginMeta:
    id: str
    name: str
    version: str = "0.0.0"
    sdk_version: str = SDK_VERSION
    description: str = ""
    short_description: str = ""
    keywords: list[str] = field(default_factory=list)
    passive: bool = False
    sdk_recommended: str | None = None
    sdk_supported: str | None = None
    sdk_untested: str | None = None
    sdk_conflicts: list[str] = field(default_factory=list)
