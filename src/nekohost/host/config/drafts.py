"""A change of config that is made in memory first, so that it can be judged before it is saved."""

from collections.abc import Callable
from typing import Any

from nekohost.host.config.documents import StagedDocuments
from nekohost.host.config.layers import Config
from nekohost.host.config.toml_editing import identical
from nekohost.support.errors import HostError
from nekohost.wire.messages import SettingsChange
from nekohost.wire.values import to_builtins


class Draft:
    def __init__(self, saved: Config, change: Callable[[Config], object]) -> None:
        self._documents = StagedDocuments()
        self._saved = saved.through(StagedDocuments())
        self._changed = saved.through(self._documents)
        change(self._changed)

    def commit(self) -> None:
        self._documents.commit()

    def settings_changes(self, section: str) -> list[SettingsChange]:
        """What becomes of the table in effect, in the base and in each profile that is written."""
        old, new = self._saved.profiles(), self._changed.profiles()
        written = [name for name in new.files if self._documents.is_changed(new.locate(name))]
        pairs: list[tuple[str | None, str | None]] = [
            (None, None),
            *zip(written, written, strict=True),
        ]
        if old.active is None or old.active in new.files:  # A profile can always be deleted.
            pairs.insert(0, (old.active, new.active))
        changes = []
        for old_profile, new_profile in dict.fromkeys(pairs):
            after = _table(self._changed, new_profile, section)
            try:
                before = _table(self._saved, old_profile, section)
            except HostError:  # A file that is no TOML is being repaired.
                before = self._saved.defaults().get(section, {})
            if not identical(before, after):
                changes.append(SettingsChange(to_builtins(before), to_builtins(after)))
        return changes


def _table(config: Config, profile: str | None, section: str) -> Any:
    return (config.effective(profile) if profile else config.base()).get(section, {})
