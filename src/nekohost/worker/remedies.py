"""What to do about the mistakes that new authors make, where Python's own message does not say."""

import re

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


def with_remedy(message: str, otherwise: str = "") -> str:
    remedy = next((text for sign, text in _REMEDIES.items() if re.search(sign, message)), otherwise)
    return f"{message}. {remedy}" if remedy else message
