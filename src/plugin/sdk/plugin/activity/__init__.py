"""What the user is doing, as far as the operating system says."""

import sys
from dataclasses import dataclass
from typing import Literal

# By the lower-case name of the foreground program. Window titles are never read.
_PROGRAMS = {
    "private": "1password bitwarden keepass keepassxc lastpass enpass dashlane",
    "own_app": "n.e.k.o nekohost",
    "gaming": "steam epicgameslauncher battle.net minecraft genshinimpact yuanshen starrail "
    "leagueclient valorant cs2 dota2 aces slaythespire hearthstone wegame",
    "work": "code cursor devenv idea64 pycharm64 jetbrains-idea jetbrains-pycharm sublime_text "
    "winword excel powerpnt wps libreoffice obsidian notion xcode photoshop blender "
    "windowsterminal terminal iterm2 gnome-terminal konsole xterm emacs",
    "communication": "discord slack teams ms-teams zoom telegram telegramdesktop wechat weixin "
    "qq line outlook thunderbird mail dingtalk feishu",
    "entertainment": "spotify vlc mpv potplayermini64 cloudmusic qqmusic music bilibili netflix",
}
_CATEGORIES = {name: kind for kind, names in _PROGRAMS.items() for name in names.split()}


@dataclass(frozen=True)
class OsActivitySnapshot:
    os_signals_available: bool
    foreground_category: str | None = None
    system_idle_seconds: float | None = None
    privacy_state: Literal["visible", "private", "unavailable"] = "unavailable"


async def get_os_activity_snapshot(source: str, *, now: float | None = None) -> OsActivitySnapshot:
    """Read the idle time and the kind of the foreground program, on Windows, macOS and X11.

    Each call reads afresh, so `source` and `now`, which N.E.K.O's tracker needs, change nothing.
    """
    import asyncio

    if sys.platform == "win32":
        from plugin.sdk.plugin.activity.windows import foreground_program, idle_seconds
    elif sys.platform == "darwin":
        from plugin.sdk.plugin.activity.macos import foreground_program, idle_seconds
    else:
        from plugin.sdk.plugin.activity.x11 import foreground_program, idle_seconds

    idle, program = await asyncio.to_thread(lambda: (idle_seconds(), foreground_program()))
    if program is None:
        return OsActivitySnapshot(idle is not None, None, idle)
    category = _CATEGORIES.get(program.lower().removesuffix(".exe"))
    return OsActivitySnapshot(
        True, category, idle, "private" if category == "private" else "visible"
    )
