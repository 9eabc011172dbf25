"""What to do about the mistakes that new authors make, where Python's own message does not say."""

import re
import traceback
from pathlib import Path

_DECORATORS = (
    "plugin_entry|lifecycle|timer_interval|message|on_event|custom_event|quick_action|llm_tool"
    "|hook|context|action"
)
_REMEDIES = {
    rf"^({_DECORATORS})\(\) takes 0 positional": (
        "This decorator needs parentheses, and takes only keywords, such as id=..."
    ),
    r"^neko_plugin\(\) missing": "Write @neko_plugin without parentheses.",
    r"\.__init__\(\) takes 1 positional argument but 2": (
        "If that is the plugin's class, its __init__ takes ctx and calls super().__init__(ctx)."
    ),
    r"no attribute '_(NekoPluginBase|PluginRouter)__": (
        "The base class is not set up yet. Call super().__init__ first."
    ),
    r"^No module named '\w+'$": (
        "If it is a library, add it to [project] dependencies in pyproject.toml."
    ),
    r"'coroutine' object|of type coroutine": "Is an `await` missing?",
}
_FAILED_IMPORT = re.compile(r"(?:No module named|cannot import name '\w+' from) '(\w+)[\w.]*'")


def with_import_remedy(error: object) -> str | None:
    """If the plugin has imported a module of its own as if its folder were on `sys.path`."""
    if not (isinstance(error, ImportError) and (failed := _FAILED_IMPORT.match(str(error)))):
        return None
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    scope = next((f.f_globals for f in frames[::-1] if "importlib" not in f.f_code.co_filename), {})
    package, file, name = scope.get("__package__") or "", Path(scope.get("__file__", "")), failed[1]
    depth = package.count(".") - 1 if package.startswith("plugin.plugins.") else 0
    for dots, folder in enumerate(file.parents[:depth], 1):
        module = folder / f"{name}.py"
        if (module.is_file() and module != file) or any((folder / name).glob("*.py")):
            return (
                f"{error}. {name} is the plugin's own, and its folder is not on sys.path. "
                f"Import it relatively, as {'.' * dots}{name}"
            )
    return None


def with_remedy(message: str, otherwise: str = "") -> str:
    remedy = next((text for sign, text in _REMEDIES.items() if re.search(sign, message)), otherwise)
    return f"{message}. {remedy}" if remedy else message
