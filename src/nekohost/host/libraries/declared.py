"""The libraries that a plugin declares, in its `pyproject.toml` or its `requirements.txt`."""

from pathlib import Path

from nekohost.support.errors import Code, HostError
from nekohost.support.files import read_toml


def declared_requirements(folder: Path) -> list[str]:
    """`[project] dependencies` as written or, if there are none, those of `requirements.txt`."""
    if (declared := project_dependencies(folder)) or not (folder / "requirements.txt").is_file():
        return declared
    from nekohost.host.libraries.requirements_file import read_requirements

    return read_requirements(folder / "requirements.txt")


def has_unread_requirements(folder: Path) -> bool:
    return (folder / "requirements.txt").exists() and bool(project_dependencies(folder))


def project_dependencies(folder: Path) -> list[str]:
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
