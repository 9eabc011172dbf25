"""The system's files, which every plugin may use, and the desktop's, which need a right."""

import os
import re
import site
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from nekohost.support.environment import harmless_environment
from nekohost.wire.policy import Access, Place, is_inside, is_inside_any

_FOLDERS = """
/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /snap /nix/store /gnu/store /run/current-system
/home/linuxbrew/.linuxbrew /var/cache/fontconfig /var/lib/ca-certificates
/run/systemd/resolve /run/NetworkManager/resolv.conf /run/resolvconf
/proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version /proc/vmstat
/proc/diskstats /proc/partitions /proc/filesystems /proc/swaps /proc/zoneinfo /proc/cgroups
/proc/pressure /proc/sys /System/Library /Library /Applications /var/db/timezone
~/.fonts ~/.local/share/fonts ~/.config/fontconfig ~/Library/Fonts
"""
_WINDOWS_FOLDERS = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)")
_DEVICES = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom"
_RESOLVERS = "/run/systemd/resolve/io.systemd.Resolve /run/avahi-daemon/socket"
_CERTIFICATES = re.compile(r"SSL_CERT_|_CA_|CAINFO|SSL_ROOTS|OPENSSL_CONF|TZDIR|LD_LIBRARY_PATH")
_DEPTH_OF_SECRETS = 3

NAME_SERVICE_FILES = ("/etc/resolv.conf", "/etc/hosts")
DESKTOP_VARIABLES = re.compile(
    r"DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|DESKTOP_SESSION|BROWSER"
    r"|XDG_(RUNTIME_DIR|CURRENT_DESKTOP|SESSION_\w+)|(PULSE|PIPEWIRE|ALSA)_\w+"
)


def system_places() -> list[Place]:
    named = [value for name, value in harmless_environment().items() if _CERTIFICATES.search(name)]
    return list(_system_places(os.pathsep.join(named)))


@cache
def _system_places(named: str) -> tuple[Place, ...]:
    devices: list[Place] = []
    if sys.platform == "win32":
        folders = [os.environ.get(name, "") for name in _WINDOWS_FOLDERS]
        folders.append(str(Path("/etc/mime.types").absolute()))  # `mimetypes` looks there too.
    else:
        folders = [*_FOLDERS.split(), *NAME_SERVICE_FILES]
        devices = _places(_DEVICES.split(), "device")
    home = os.path.realpath(os.path.expanduser("~"))  # noqa: PTH111
    readable = _places([*folders, *named.split(os.pathsep)], "read")
    paths = {each.path for each in readable if not is_inside(home, each.path)}
    outermost = sorted(path for path in paths if not is_inside_any(path, paths - {path}))
    secrets = tuple(_readable_by_root_alone("/etc", _DEPTH_OF_SECRETS)) if is_root() else ()
    return (*(Place(path, "read", secrets * (path == "/etc")) for path in outermost), *devices)


@cache
def python_places() -> list[Place]:
    """Python, the host's libraries and nekohost itself. Not the folder that the host runs in."""
    sites = [*site.getsitepackages(), site.getusersitepackages()]
    paths = [sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix, *sites]
    paths += [str(Path(__file__).parents[3]), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    for file in (file for folder in sites for file in Path(folder).glob("*.pth")):
        lines = file.read_text("utf-8", "replace").splitlines()
        paths += filter(sys.path.__contains__, (os.path.normpath(file.parent / n) for n in lines))
    home = os.path.realpath(os.path.expanduser("~"))  # noqa: PTH111
    return [each for each in _places(paths, "read") if not is_inside(home, each.path)]


def resolver_places() -> list[Place]:
    return _places(_RESOLVERS.split(), "socket")


def desktop_places() -> list[Place]:
    """The display, the sound and the session bus."""
    variable = os.environ.get
    sockets = ["/tmp/.X11-unix", variable("WAYLAND_DISPLAY", "")]
    for name in ("DBUS_SESSION_BUS_ADDRESS", "PULSE_SERVER"):
        sockets += re.findall(r"unix:(?:path=)?(/[^,; ]+)", variable(name, ""))
    if runtime := variable("XDG_RUNTIME_DIR"):
        names = ("bus", "pulse", "pipewire-0", variable("WAYLAND_DISPLAY", "wayland-0"))
        sockets += [str(Path(runtime, name)) for name in names]
    files = [variable("XAUTHORITY", "~/.Xauthority"), "~/.config/pulse", "~/.asoundrc"]
    return [
        *_places(sockets, "socket"),
        *_places([*files, *sockets], "read"),
        *_places(["/dev/snd", "/dev/dri"], "device"),
    ]


def is_root() -> bool:
    return sys.platform == "linux" and os.geteuid() == 0


def _places(paths: Iterable[str], access: Access) -> list[Place]:
    full = filter(os.path.isabs, map(os.path.expanduser, paths))
    found = dict.fromkeys(map(os.path.realpath, filter(os.path.exists, full)))
    return [Place(path, access) for path in found]


def _readable_by_root_alone(folder: str, depth: int) -> Iterator[str]:
    """Such as the password hashes and the machine's private keys."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if not entry.stat(follow_symlinks=False).st_mode & stat.S_IROTH:
                yield entry.path
            elif depth > 1 and entry.is_dir(follow_symlinks=False):
                yield from _readable_by_root_alone(entry.path, depth - 1)
