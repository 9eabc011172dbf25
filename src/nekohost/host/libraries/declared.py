"""The libraries that a plugin declares in its `pyproject.toml`."""

from pathlib import Path

from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_toml


def declared_requirements(folder: Path) -> list[str]:
    """`[project] dependencies` as written, or nothing if there is no `pyproject.toml`."""
    file = folder / "pyproject.toml"
    if not file.is_file():
        return []
    project = read_toml(file, inside=folder).get("project", {})
    declared = project.get("dependencies", []) if isinstance(project, dict) else None
    if not isinstance(declared, list) or not all(isinstance(each, str) for each in declared):
        raise HostError(
            Code.PLUGIN_PYTHON_DEPENDENCIES_MISSING,
            f'{file}: [project] dependencies must be a list of strings, like ["httpx"]',
        )
    return declared
