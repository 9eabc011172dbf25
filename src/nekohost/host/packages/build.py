"""Writes packages that N.E.K.O can install too. The same files always give the same bytes."""

import shutil
import stat
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from nekohost.host.libraries.declared import declared_requirements
from nekohost.host.libraries.needs import parse_requirements
from nekohost.host.manifest import Manifest
from nekohost.host.packages import archive
from nekohost.host.packages.selection import select_files
from nekohost.host.packages.source import is_package_id
from nekohost.support.atomic_write import rename
from nekohost.support.errors import Code, HostError
from nekohost.support.scratch import scratch_folder
from nekohost.wire.messages import Table


@dataclass(frozen=True)
class Bundle:
    id: str
    name: str
    description: str
    version: str


def build_package(plugins: Sequence[Manifest], output: Path, bundle: Bundle | None = None) -> str:
    """Writes one plugin, or a `bundle` of several, to `output`; returns the payload hash."""
    if bundle and not is_package_id(bundle.id):
        message = f"The bundle id {bundle.id!r} must be letters, digits, '.', '_' and '-'."
        raise HostError(Code.VALIDATION_ERROR, message)
    files = {
        f"payload/plugins/{manifest.id}/{name}": path
        for manifest in plugins
        for name, path in select_files(manifest.folder).items()
        if path.resolve() != output.resolve()
    }
    archive.check_names(output, files)
    archive.check_size(output, len(files), sum(path.stat().st_size for path in files.values()))
    with scratch_folder(output.parent) as scratch:

        def generate(name: str, document: Table) -> None:
            files[name] = scratch / name.rpartition("/")[2]
            files[name].write_bytes(tomlkit.dumps(document).encode())

        generate("payload/dependencies.toml", _dependencies(plugins))
        generate("payload/profiles/default.toml", _default_profile(plugins))
        digest = archive.payload_hash(files)
        generate(archive.PACKAGE_MANIFEST, _header(plugins[0], bundle))
        origin = {"kind": "local_bundle" if bundle else "local", "paths": [p.id for p in plugins]}
        payload = {"hash_algorithm": "sha256", "hash": digest}
        generate("metadata.toml", {"payload": payload, "source": origin})
        _write_zip(files, scratch / "package")
        archive.check_archive_size(output, (scratch / "package").stat().st_size)
        rename(scratch / "package", output)
    return digest


def _write_zip(files: dict[str, Path], output: Path) -> None:
    with zipfile.ZipFile(output, "w") as zipped:
        for name, path in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # Its date is fixed at 1980.
            member.compress_type = zipfile.ZIP_DEFLATED
            member.create_system = 3  # Unix, which is what makes the mode count
            mode = 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644
            member.external_attr = (stat.S_IFREG | mode) << 16
            with path.open("rb") as file, zipped.open(member, "w") as packed:
                shutil.copyfileobj(file, packed)


def _header(first: Manifest, bundle: Bundle | None) -> Table:
    plugin = first.plugin
    about = bundle or Bundle(
        plugin.id, _plain(plugin.name) or plugin.id, _plain(plugin.description), plugin.version
    )
    return {
        "schema_version": "1.0",
        "package_type": "bundle" if bundle else "plugin",
        "id": about.id,
        "package_name": about.name,
        "version": about.version,
        "package_description": about.description,
    }


def _plain(text: str | Table) -> str:
    return text if isinstance(text, str) else str(text.get("default", ""))


def _dependencies(plugins: Sequence[Manifest]) -> Table:
    listed = {}
    for manifest in plugins:
        declared = declared_requirements(manifest.folder)
        libraries = [text for text in declared if parse_requirements([text], manifest.folder)]
        listed[manifest.id] = {
            "python_requirements": libraries,
            "host_python_requirements": [text for text in declared if text not in libraries],
            "plugin_dependencies": manifest.plugin.dependencies,
            "advanced_plugin_dependencies": manifest.document["plugin"].get("dependency", []),
            "vendor_path": f"plugins/{manifest.id}/vendor",
            "vendor_present": (manifest.folder / "vendor").is_dir(),
        }
    return {"schema_version": "1.0", "plugins": listed}


def _default_profile(plugins: Sequence[Manifest]) -> Table:
    profile: dict[str, Table] = {}
    for manifest in plugins:
        own = profile[manifest.id] = {"enabled": True}
        match manifest.document:
            case {"plugin_runtime": {"auto_start": bool(auto_start)}}:
                own["auto_start"] = auto_start
        if isinstance(defaults := manifest.document.get(manifest.id), dict):
            own[manifest.id] = defaults
    return {"name": "default", "enabled_plugins": list(profile), "plugin": profile}
