"""Checks that the plugin's modules would load: their syntax, their imports, the entry class."""

import ast
import sys
import warnings
from importlib.machinery import PathFinder
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import plugin.sdk.plugin as sdk
from nekohost.cli.author.checks.findings import Findings, line_of
from nekohost.cli.author.checks.handlers import check_handlers, decorator_name
from nekohost.host.libraries import needs
from nekohost.host.libraries.imports import imports_at_load, own_modules
from nekohost.host.libraries.internals import lacking_uses
from nekohost.host.libraries.shipped import SHIPPED, shipped_module
from nekohost.host.manifest import MANIFEST_NAME, Manifest
from nekohost.support.sources import source_files
from nekohost.wire.neko_internals import APPLICATION_PACKAGES

_OWN_PACKAGE = ("plugin.plugins.", "plugins.")


def check_modules(
    findings: Findings, manifest: Manifest | None, declared: list[Requirement]
) -> None:
    trees = {file: _parse(findings, file) for file in source_files(findings.folder)}
    for file, tree in trees.items():
        if tree:
            check_handlers(findings, file, tree)
    for file, line, name in lacking_uses(findings.folder):
        findings.warn(file, line, f"{name} is internal to N.E.K.O. nekohost lacks it")
    if manifest:
        _check_entry(findings, manifest, trees)
        _check_imports(findings, manifest, declared)


def _parse(findings: Findings, file: Path) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read_bytes(), str(file))
            compile(tree, str(file), "exec", dont_inherit=True)  # finds a stray await or return
    except SyntaxError as error:
        remedy = ". Save it as UTF-8" if "codec" in error.msg else ""
        findings.error(file, error.lineno or 1, error.msg + remedy, affects_package=True)
    except (ValueError, RecursionError) as error:
        findings.error(file, 1, f"cannot be read as UTF-8 Python: {error}", affects_package=True)
    else:
        return tree
    return None


def _check_entry(
    findings: Findings, manifest: Manifest, trees: dict[Path, ast.Module | None]
) -> None:
    folder, manifest_file = manifest.folder, manifest.folder / MANIFEST_NAME
    module, _, name = manifest.plugin.entry.partition(":")
    if not module.startswith(_OWN_PACKAGE):
        return  # An ordinary import, which may lead anywhere.

    def missing(what: str) -> None:
        line = line_of(manifest_file, "plugin.entry")
        findings.error(manifest_file, line, f"plugin.entry names {what}", affects_package=True)

    file = _file_of(folder, folder, module)
    if file is None:
        missing(f"the module {module}, which is not in the plugin's folder")
    seen = set()
    while file and file not in seen and (tree := trees.get(file)):
        seen.add(file)
        match _definition(tree, name):
            case ast.ClassDef() as definition:
                _check_entry_class(findings, file, definition)
            case ast.ImportFrom(level=level, module=source, names=names):
                name = next((each.name for each in names if each.asname == name), name)
                file = _file_of(folder, file.parent, "." * level + (source or ""))
            case None:
                missing(f"the class {name}, which is not in {file.relative_to(folder)}")


def _file_of(folder: Path, package: Path, module: str) -> Path | None:
    """The module's own file, as opposed to those of the packages around it."""
    files = list(own_modules(folder, package, module))
    below = module.removeprefix("plugin.").split(".")[0 if module.startswith(".") else 2 :]
    last = below[-1] if below else ""
    if files and (not last or last in (files[-1].stem, files[-1].parent.name)):
        return files[-1]
    return None


def _definition(tree: ast.Module, name: str) -> ast.AST | None:
    """What may give the module `name`, a class statement first."""
    others: list[ast.AST] = []
    for node in ast.walk(tree):
        match node:
            case ast.ClassDef() if node.name == name:
                return node
            case ast.ImportFrom() if {name, "*"} & {a.asname or a.name for a in node.names}:
                others.append(node)
            case ast.Name(ctx=ast.Store()) if node.id == name:
                others.append(node)
            case ast.FunctionDef(name="__getattr__", col_offset=0):
                others.append(node)
    return others[0] if others else None


def _check_entry_class(findings: Findings, file: Path, definition: ast.ClassDef) -> None:
    name, line = definition.name, definition.lineno
    if "neko_plugin" not in map(decorator_name, definition.decorator_list):
        findings.error(file, line, f"{name} needs the decorator @neko_plugin")
    for decorator in definition.decorator_list:
        if isinstance(decorator, ast.Call) and decorator_name(decorator) == "neko_plugin":
            findings.error(file, decorator.lineno, "@neko_plugin takes no parentheses")
    for method in definition.body:
        match method:
            case ast.FunctionDef(
                name="__init__", args=ast.arguments(posonlyargs=[], args=[_], vararg=None)
            ):
                findings.error(file, method.lineno, "__init__ must take ctx, for its base class")
    if not definition.bases or "PluginRouter" in map(decorator_name, definition.bases):
        findings.error(file, line, f"{name} must extend NekoPluginBase")


def _check_imports(findings: Findings, manifest: Manifest, declared: list[Requirement]) -> None:
    imports = list(imports_at_load(manifest.folder, manifest.plugin.entry.partition(":")[0]))
    places = [str(each) for each in (manifest.folder / "vendor", *needs.host_folders())]
    libraries = set(map(needs.name_of, declared))
    # A library may go by another name than its module, so one that is unaccounted for could be it.
    all_accounted_for = libraries <= {_library_of(found.name) for _, found in imports}
    for file, (name, line, _) in imports:
        top = name.partition(".")[0]
        if not top or top in sys.stdlib_module_names or name.startswith(_OWN_PACKAGE):
            continue
        if name.startswith(f"{sdk.__name__}."):
            if not _in_sdk(member := name.split(".")[3]):
                findings.error(file, line, f"{sdk.__name__} has no {member}")
        elif top == "nekohost":
            findings.only_here(file, line, "importing nekohost")
        elif shipped_module(name) or _library_of(name) in libraries:
            continue
        elif PathFinder.find_spec(top, [str(file.parent)]) and top != "plugin":
            message = f"the plugin's folder is not on sys.path. Import .{top}, with the dot"
            findings.warn(file, line, message)
        elif top in APPLICATION_PACKAGES:
            continue
        elif all_accounted_for and not PathFinder.find_spec(top, places):
            remedy = "Add its library to [project] dependencies in pyproject.toml"
            findings.warn(file, line, f"nothing provides {top}. {remedy}")


def _in_sdk(name: str) -> bool:
    return name == "*" or hasattr(sdk, name) or bool(PathFinder.find_spec(name, list(sdk.__path__)))


def _library_of(imported: str) -> str:
    module = shipped_module(imported)
    name = Requirement(SHIPPED[module]).name if module else imported.partition(".")[0]
    return canonicalize_name(name)
