"""A plugin's Settings class, as the judge of each change to its table."""

from typing import Any

from nekohost.support.validation import Fault, check_change, faults_in
from nekohost.wire.messages import SettingsChange, Table
from nekohost.wire.values import plain, to_builtins
from plugin.sdk.plugin.signature import model_schema


class DeclaredSettings:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.section: str = model.model_config.get("toml_section", "settings")
        self.schema: Table = plain(model_schema(model))

    def check(self, changes: list[SettingsChange]) -> None:
        """Raises `HostError`."""
        for change in changes:
            check_change(self.section, change.before, change.after, self._find_faults)

    def default_of(self, path: str) -> Any:
        """What the class has for a key such as "settings.poll.seconds", or None."""
        field = self.schema
        for key in path.removeprefix(f"{self.section}.").split("."):
            field = field.get("properties", {}).get(key, {})
        return field.get("default") if path.startswith(f"{self.section}.") else None

    def _find_faults(self, table: Any) -> list[Fault]:
        from pydantic import ValidationError

        try:
            self._model.model_validate(to_builtins(table))  # A validator may change its input.
        except ValidationError as error:
            return faults_in(error.errors(), table, self.schema)
        except Exception as error:  # noqa: BLE001 - validators are the plugin's code
            return [Fault((), f"{type(error).__name__}: {error}")]
        return []
