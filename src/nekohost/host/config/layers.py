"""The layers of a plugin's config: manifest, config.example.toml, runtime file, profile."""

from copy import copy
from pathlib import Path

from nekohost.host.config.documents import Documents
from nekohost.host.config.merging import changes, check_storable, merge, record
from nekohost.host.config.profiles import Profiles
from nekohost.host.manifest import Manifest
from nekohost.support.errors import Code, HostError
from nekohost.support.files import parse_toml, read_optional_toml
from nekohost.support.phrases import phrased
from nekohost.wire.messages import ConfigSnapshot, Table, WriteConfig
from nekohost.wire.surrogates import well_formed


class Config:
    """The files are the truth: each method reads them afresh. Use it through `Plugin.with_config`."""

    def __init__(self, manifest: Manifest, storage_dir: Path) -> None:
        self.manifest = manifest
        self.path = storage_dir / "config" / "plugin.toml"
        """The runtime file, which holds only what the user or the plugin has changed."""
        self.warnings: list[str] = []
        self.documents = Documents()
        self._revision = 0

    def through(self, documents: Documents) -> "Config":
        """The same config, read and written by way of `documents`."""
        twin = copy(self)
        twin.documents = documents
        return twin

    def snapshot(self) -> ConfigSnapshot:
        self._revision += 1
        return ConfigSnapshot(self._revision, self.effective())

    def defaults(self) -> Table:
        example = read_optional_toml(
            self.manifest.folder / "config.example.toml", self.manifest.folder
        )
        return self._over(self.manifest.document, example)

    def base(self) -> Table:
        return self._over(self.defaults(), self.documents.read(self.path))

    def effective(self, profile: str | None = None) -> Table:
        """With `profile` applied, or else the active one. One that is unusable is a warning."""
        profiles, base, warnings = self.profiles(), self.base(), []
        name = profile or profiles.active
        try:
            if name and not profiles.exists(name):
                warning = f"The profile {name!r} is ignored: its file is missing."
                warnings.append(phrased(warning, "profile_missing", name=name))
            return self._over(base, profiles.read(name)) if name else base
        except HostError as error:
            if error.code != Code.INVALID_FILE:
                raise
            warning = f"The profile {name!r} is ignored: {error}"
            warnings.append(phrased(warning, "profile_unusable", name=name, cause=error.phrased))
            return base
        finally:
            self.warnings = warnings

    def profiles(self) -> Profiles:
        return Profiles(self.manifest, self.path.parent, self.documents)

    def write_text(self, text: str) -> None:
        document = parse_toml(text, "The config")
        check_storable(self._own_tables(document))
        self.documents.save_text(self.path, well_formed(text))

    def update(self, patch: Table) -> None:
        check_storable(patch)
        tables = self._own_tables(well_formed(patch))
        self.documents.change(self.path, lambda saved: record(saved, tables, self.defaults()))

    def replace(self, config: Table, *, keep_other_tables: bool = False) -> None:
        check_storable(config, none_allowed=True)  # A page shows a default of `inf` as null.
        tables = self._own_tables(well_formed(config))

        def replaced(saved: Table) -> Table:
            kept = {
                key: value
                for key, value in saved.items()
                if key == "plugin" or (keep_other_tables and key not in tables)
            }
            return {**kept, **changes(tables, saved, self.defaults())}

        self.documents.change(self.path, replaced)

    def write(self, request: WriteConfig) -> None:
        check_storable(request.values)
        values, name = well_formed(request.values), request.profile
        match request.action:
            case "update":
                self.update(values)
            case "replace":
                self.replace(values)
            case "put_profile":
                self.profiles().write(name, values)
            case "update_profile":
                profiles = self.profiles()
                profiles.write(name, record(profiles.read(name), values, self.base()))
            case "delete_profile":
                self.profiles().delete(name)
            case "activate_profile":
                self.profiles().activate(name or None)

    def _over(self, below: Table, layer: Table) -> Table:
        return {**merge(below, layer), "plugin": self.manifest.document["plugin"]}

    def _own_tables(self, config: Table) -> Table:
        """[plugin] always comes from the manifest. It may be repeated, and is then ignored."""
        given, manifest = config.get("plugin"), self.manifest.document["plugin"]
        for key in ("id", "entry"):
            if isinstance(given, dict) and given.get(key, manifest[key]) != manifest[key]:
                message = f"plugin.{key} cannot be changed here. It comes from plugin.toml."
                raise HostError(Code.VALIDATION_ERROR, message)
        return {key: value for key, value in config.items() if key != "plugin"}
