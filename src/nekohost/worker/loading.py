"""From a manifest's `entry` to a constructed plugin."""

import atexit
import importlib
import os
import site
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nekohost.support.atomic_write import replace_file
from nekohost.support.phrases import phrased
from nekohost.wire.messages import COVERAGE_VARIABLE, DEBUG_VARIABLE, ENTRY, Launch, Names
from nekohost.worker.imports import install_finders
from nekohost.worker.link import Link
from nekohost.worker.neko_compat import offer_internals
from nekohost.worker.neko_compat.modules import GetModels
from nekohost.worker.saved_files import SavedFiles
from nekohost.worker.spawned_child import prepare_for_children
from plugin.sdk.plugin import NekoPluginBase, PluginContext, PluginRouter
from plugin.sdk.plugin.declared_settings import DeclaredSettings
from plugin.sdk.plugin.link import HostLink
from plugin.sdk.plugin.meta import EventHandler, EventMeta
from plugin.sdk.plugin.signature import model_in, with_inferred_schemas

_DECLARED_OPTIONS = ("name", "description", "input_schema", "kind", "timeout", "llm_result_fields")


def load_plugin(ctx: PluginContext, link: Link) -> NekoPluginBase:
    _enter_environment(ctx.launch)
    _offer_debugger(ctx.launch, link)
    with _measured(ctx.launch, link):
        return _construct(ctx)


def _offer_debugger(launch: Launch, link: Link) -> None:
    def stop_in_pdb(*_: object, **__: object) -> None:
        from nekohost.worker.debugging.breakpoints import stop_at

        stop_at(sys._getframe(1), link)

    if launch.environ.get(DEBUG_VARIABLE) == launch.plugin_id:
        from nekohost.worker.debugging.editor import wait_for_editor

        wait_for_editor(link)
    elif not os.environ.get("PYTHONBREAKPOINT"):
        sys.breakpointhook = stop_in_pdb


@contextmanager
def _measured(launch: Launch, link: Link) -> Iterator[None]:
    """Coverage is reported at the stop, and after loading in case that there is to be none."""
    if COVERAGE_VARIABLE not in launch.environ:
        yield
        return
    from nekohost.worker.debugging.measuring import measure

    report = atexit.register(measure(link, launch.folder, launch.environ[COVERAGE_VARIABLE]))
    try:
        yield
    finally:
        report()


def _construct(ctx: PluginContext) -> NekoPluginBase:
    launch = ctx.launch
    _copy_old_data(launch)
    prepare_for_children(launch)
    plugin_class = _plugin_class(
        launch, make_importable(launch, lambda: ctx.names, lambda: ctx.models, lambda: ctx.link)
    )
    if model := model_in(getattr(plugin_class, "Settings", None)):
        ctx.declared_settings = DeclaredSettings(model)
    plugin = plugin_class(ctx)
    if "_host_link" not in vars(plugin):
        raise TypeError(f"{type(plugin).__name__}.__init__ must call super().__init__(ctx).")
    _add_declared_entries(plugin, ctx)
    return plugin


def _enter_environment(launch: Launch) -> None:
    os.environ.update(launch.environ)
    sys.executable = launch.python
    sys.argv[:] = [launch.plugin_id]


def make_importable(
    launch: Launch, names: Callable[[], Names], models: GetModels, link: Callable[[], HostLink]
) -> str:
    """The plugin, its libraries and N.E.K.O's internals. Returns the name of its entry module."""
    rest = [path for path in sys.path if path not in launch.library_paths]
    sys.path[:] = [*launch.library_paths, *rest]
    for path in launch.library_paths:
        site.addsitedir(path)  # Some libraries, pywin32 among them, need their .pth files.
    offer_internals(launch, names, models, link)
    folder = Path(launch.folder)
    saved_files = SavedFiles(folder, Path(launch.storage_dir, "data"))
    return install_finders(launch.plugin_id, folder, launch.entry.partition(":")[0], saved_files)


def _plugin_class(launch: Launch, importable_name: str) -> type[NekoPluginBase]:
    module_name, _, class_name = launch.entry.partition(":")
    module = importlib.import_module(importable_name)
    found = getattr(module, class_name, None)
    where = f"{Path(launch.folder, 'plugin.toml')}: plugin.entry names {class_name}"
    if found is None:
        message = f"{where}, which {module_name} does not define."
        raise ImportError(phrased(message, "missing_class", module=module_name, name=class_name))
    if not (isinstance(found, type) and issubclass(found, NekoPluginBase)):
        is_router = isinstance(found, type) and issubclass(found, PluginRouter)
        advice = " Mount a router with include_router." if is_router else ""
        raise TypeError(f"{where}, which does not extend NekoPluginBase.{advice}")
    return found


def _add_declared_entries(plugin: NekoPluginBase, ctx: PluginContext) -> None:
    """Old manifests expose undecorated methods by listing them. Newer ones repeat decorators."""
    for item in _declared_entries(ctx):
        declared = item if isinstance(item, dict) else {"id": item}
        entry_id = str(declared.get("id"))
        is_method = callable(getattr(type(plugin), entry_id, None))
        if not is_method or (ENTRY, entry_id) in ctx.registry.all():
            continue
        options = {key: declared[key] for key in _DECLARED_OPTIONS if key in declared}
        try:
            meta = EventMeta(ENTRY, entry_id, **options)
        except (TypeError, ValueError) as error:
            ctx.logger.warning("{}: an entry's options are ignored. {}", ctx.config_path, error)
            meta = EventMeta(ENTRY, entry_id)
        method = getattr(plugin, entry_id)
        ctx.registry.add(EventHandler(with_inferred_schemas(meta, method), method))


def _declared_entries(ctx: PluginContext) -> list[Any]:
    listed = ctx.metadata.get("entries")
    if not listed and "entries" in ctx.launch.config.config:
        # From the manifest itself: a page may write config, and must not expose methods that way.
        import tomllib

        listed = tomllib.loads(ctx.config_path.read_text("utf-8-sig")).get("entries")
    return listed if isinstance(listed, list) else []


def _copy_old_data(launch: Launch) -> None:
    """Older N.E.K.O releases kept the data files beside the manifest. Copy them in, once."""
    data = Path(launch.storage_dir, "data")
    for name in ("store.db", launch.database_name, ".plugin_state"):
        places = (Path(launch.storage_dir), Path(launch.folder))
        old = next((place for place in places if (place / name).is_file()), None)
        marker = data / f"{name}.copied"  # Or a file that the plugin has deleted would come back.
        if old is None or marker.exists():
            continue
        if not (data / name).exists():
            for part in (f"{name}-wal", name):  # In this order, an interrupted copy starts over.
                if (old / part).is_file():
                    replace_file(data / part, (old / part).read_bytes())
        replace_file(marker, b"")
