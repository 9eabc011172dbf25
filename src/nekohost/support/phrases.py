"""How one of the host's English messages is put into the reader's language.

A message that users meet often is made with `phrased`, which gives it a key and values. The
manager has a sentence for each key, and for each `Code`, in `web/manager/messages/`. It does not
compile while one is missing.
"""

from collections.abc import Iterable
from typing import Literal, TypedDict

MAX_VALUE_CHARACTERS = 500

ModelFailure = Literal[
    "model_unreachable",
    "model_proxy_unusable",
    "model_key_refused",
    "model_out_of_credit",
    "model_not_found",
    "model_busy",
    "model_server_failed",
    "model_overflowed",
    "model_refused_content",
    "model_filtered",
    "model_rejected_feature",
    "model_rejected",
    "model_silent",
    "model_broke_off",
    "model_unreadable",
    "model_endless",
]
SourcePhrase = Literal[
    "fetching",
    "downloading",
    "downloaded",
    "unknown_source",
    "source_off",
    "plain_http",
    "site_unreachable",
    "download_cut",
    "wrong_hash",
    "changed_since_plan",
    "not_in_market",
    "yanked",
    "other_id",
    "other_publisher",
]
PhraseKey = Literal[
    "raised",
    "missing_module",
    "missing_class",
    "step_failed",
    "bad_toml",
    "not_utf8",
    "bad_manifest",
    "needs_plugin",
    "preparing",
    "installing_libraries",
    "start_timeout",
    "exited",
    "killed",
    "over_memory_limit",
    "ended_while_starting",
    "restarting",
    "keeps_crashing",
    "loop_blocked",
    "threads_exhausted",
    "node_offline",
    "plugin_disabled",
    "not_running",
    "not_running_because",
    "exited_unanswered",
    "stopped_unanswered",
    "call_timeout",
    "bad_arguments",
    "entry_raised",
    "entry_failed",
    "not_an_archive",
    "not_a_plugin",
    "clashes",
    SourcePhrase,
    "rolled_back",
    "uninstalled",
    "uninstalled_with_data",
    "uninstalled_data_kept",
    "uninstalled_in_part",
    "key_ignored",
    "sdk_not_recommended",
    "library_as_plugin",
    "requirements_unread",
    "internals_lacking",
    "changed_meanwhile",
    "profile_exists",
    "profile_missing",
    "profile_unusable",
    "mcp_failed",
    "mcp_needs_sign_in",
    "mcp_sign_in_failed",
    "mcp_sign_in_unknown",
    "mcp_register",
    "mcp_name_taken",
    "mcp_hidden_values",
    "mcp_comments",
    "over_budget",
    ModelFailure,
    "model_kept_calling",
    "model_said",
    "context_lowered",
]


class Phrase(TypedDict):
    """What a message says, in no language. A value may be the phrase of its cause."""

    key: PhraseKey
    values: "dict[str, str | Phrase]"


class _Phrased(str):
    phrase: Phrase


def phrase(key: PhraseKey, /, **values: object) -> Phrase:
    return {"key": key, "values": {name: _value(value) for name, value in values.items()}}


def phrased(english: str, key: PhraseKey, /, **values: object) -> str:
    """`english`, which takes its phrase along into an error, a problem or a list of warnings."""
    return with_phrase(english, phrase(key, **values))


def with_phrase(english: str, phrase: Phrase | None) -> str:
    if phrase is None:
        return english
    text = _Phrased(english)
    text.phrase = phrase
    return text


def phrase_of(text: object) -> Phrase | None:
    return text.phrase if isinstance(text, _Phrased) else None


def phrases_of(texts: Iterable[str | None]) -> dict[str, Phrase]:
    """For a reply that lists these texts: the phrase of each that has one, by its English."""
    return {str(text): found for text in texts if (found := phrase_of(text))}


def _value(value: object) -> str | Phrase:
    text = str(value)
    is_long = len(text) > MAX_VALUE_CHARACTERS
    return phrase_of(value) or (f"{text[:MAX_VALUE_CHARACTERS]}…" if is_long else text)
