"""What this N.E.K.O's SDK lacks. The bridge goes without it, and says so."""

import inspect
from typing import Any

WITHOUT = {
    "tools": "LLM tools are offered as entries, and their images are left out.",
    "push_parts": "Only the text of a push that asks for a reply reaches the character.",
    "image_uploads": "Images that a plugin has uploaded are left out of its pushes.",
    "cards": "Cards are shown only in nekohost's manager.",
    "conversation": "Plugins do not hear the conversation.",
    "language": "Plugins use the language that is chosen in nekohost's manager.",
}


def missing_features(plugin: Any) -> list[str]:
    ctx = plugin.ctx
    has_parts = push_takes(plugin, "parts")
    present = {
        "tools": hasattr(plugin, "register_llm_tool"),
        "push_parts": has_parts,
        "image_uploads": hasattr(ctx, "images"),
        "cards": hasattr(ctx, "create_card"),
        # An SDK from before `parts` has the stores, but N.E.K.O put nothing in them.
        "conversation": has_parts,
        "language": hasattr(ctx, "locale") or hasattr(ctx, "get_user_language"),
    }
    return [name for name, is_present in present.items() if not is_present]


def push_takes(plugin: Any, keyword: str) -> bool:
    parameters = inspect.signature(plugin.ctx.push_message).parameters
    return keyword in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def language_of(ctx: Any) -> str:
    language = ctx.get_user_language() if hasattr(ctx, "get_user_language") else None
    return str(language or getattr(ctx, "locale", ""))
