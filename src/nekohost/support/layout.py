"""Where things live in a data folder. The folders of plugins are those that N.E.K.O uses."""

import os
import re
from pathlib import Path

KEPT, REPLACED, ROLLED_BACK = "kept-files", "replaced-files", "rolled-back"
WRITTEN_BY_HOST = ("config", KEPT, REPLACED, ROLLED_BACK)
"""The folders in a plugin's storage that the plugin may only read."""


class Layout:
    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        self.root = Path(root or _default_root()).expanduser().resolve()
        self.installations = self.root / ".neko-plugin-installations"
        self.installed = self.installations / "plugins"
        """The code of installed plugins, one folder each."""
        self.storage = self.root / "plugins"
        self.logs = self.root / "logs" / "plugin"

        self.own = self.root / "nekohost"
        """What N.E.K.O does not know of."""
        self.environments = self.own / "environments"
        self.preferences = self.own / "preferences.json"
        self.rights = self.own / "rights.json"
        self.history = self.own / "history.db"
        self.models = self.own / "models.json"
        self.model_spending = self.own / "model-spending.json"
        self.companion = self.own / "companion.json"
        self.mcp_plugins = self.own / "mcp"
        """A generated plugin folder for each MCP server."""
        self.named_mcp_file = self.own / "named-mcp-file.json"
        """The path that `--mcp-servers` last gave, in a list."""
        self.locale = self.own / "locale"
        self.token = self.own / "token"
        self.address = self.own / "address.json"
        """The port and token of the host that is serving this folder."""
        self.lock = self.own / "lock"
        self.restoring = self.own / "restoring"
        """There until a restore has finished."""

    def storage_dir(self, plugin_id: str) -> Path:
        return self.storage / _storage_name(plugin_id)

    def log_file(self, plugin_id: str) -> Path:
        return self.logs / f"{plugin_id}.log"

    def worker_report(self, plugin_id: str) -> Path:
        return self.own / "handlers" / f"{plugin_id}.json"


def storage_key(plugin_id: str) -> str:
    """Equal for ids that would share a storage folder, also where file names ignore case."""
    return _storage_name(plugin_id).lower()


def _storage_name(plugin_id: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", plugin_id).strip("._") or "plugin"


def _default_root() -> str:
    import platformdirs  # An eighth of a quick command's time.

    return platformdirs.user_data_dir("nekohost", appauthor=False)
