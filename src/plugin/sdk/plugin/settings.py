"""A plugin's settings as a Pydantic model, from which the manager builds a form."""

import logging
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError

logger = logging.getLogger(__name__)

S = TypeVar("S", bound=BaseModel)


class SettingsConfig(ConfigDict, total=False):
    toml_section: str
    """The table of the plugin's config that holds these settings."""


class PluginSettings(BaseModel):
    """Subclass this as `Settings`, inside the plugin's class."""

    model_config = SettingsConfig(extra="ignore", validate_default=True, toml_section="settings")


def SettingsField(
    default: Any = ..., *, hot: bool = False, description: Any = "", **options: Any
) -> Any:
    """Pydantic's `Field`. `hot` says that the plugin picks up a change without a restart."""
    extra = {**(options.pop("json_schema_extra", None) or {}), "hot": hot}
    if "enum" in options:
        extra["enum"] = options.pop("enum")
    if default is not ...:
        options["default"] = default
    return Field(description=description or None, json_schema_extra=extra, **options)


def create_settings_safe(settings_cls: type[S], config_section: Mapping[str, Any] | None) -> S:
    """Build the settings. An invalid value takes its default; with no default, this raises."""
    values = dict(config_section or {})
    try:
        return settings_cls.model_validate(values)
    except ValidationError as error:
        faults = {str(fault["loc"][0]): fault["msg"] for fault in error.errors() if fault["loc"]}
        fields = settings_cls.model_fields
        if any(name in fields and fields[name].is_required() for name in faults):
            raise
    for name, reason in faults.items():
        logger.warning("The setting %s takes its default: %s.", name, reason)
    return settings_cls.model_validate({k: v for k, v in values.items() if k not in faults})


def get_hot_fields(settings_cls: type[BaseModel]) -> set[str]:
    return {
        name
        for name, field in settings_cls.model_fields.items()
        if isinstance(extra := cast(object, field.json_schema_extra), dict) and extra.get("hot")
    }
