"""What the user is doing, as far as the operating system says."""

import sys
from typing import NamedTuple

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


class Activity(NamedTuple):
    idle_seconds: float | None
    has_foreground: bool
    category: str | None


def read_activity() -> Activity:
    """It blocks."""
    if sys.platform == "win32":
        from nekohost.support.activity.windows import foreground_program, idle_seconds
    elif sys.platform == "darwin":
        from nekohost.support.activity.macos import foreground_program, idle_seconds
    else:
        from nekohost.support.activity.x11 import foreground_program, idle_seconds

    idle, program = idle_seconds(), foreground_program()
    category = program and _CATEGORIES.get(program.lower().removesuffix(".exe"))
    return Activity(idle, program is not None, category)
