"""The environment variables that the host's child processes get."""

import os
import re
from functools import cache

_HARMLESS = re.compile(
    r"PATH|PATHEXT|HOME|PWD|USER|LOGNAME|USERNAME|HOSTNAME|SHELL|TERM|COLORTERM|NO_COLOR|COLUMNS"
    r"|LINES|LANG|LANGUAGE|LC_\w+|LOCALE_ARCHIVE|TZ|TZDIR|TMPDIR|TEMP|TMP|XDG_\w+_(HOME|DIRS)"
    r"|(HTTP|HTTPS|ALL|NO|FTP|WS|WSS|SOCKS)_PROXY|\w*SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS)"
    r"|GIT_SSL_CAINFO|GRPC_DEFAULT_SSL_ROOTS_FILE_PATH|OPENSSL_CONF"
    r"|PYTHON[A-Z_0-9]+|VIRTUAL_ENV|CONDA_PREFIX|(DY)?LD_LIBRARY_PATH|NEKO_\w+"
    r"|(OMP|MKL|OPENBLAS)_\w+|CUDA_VISIBLE_DEVICES|__CF_USER_TEXT_ENCODING"
    r"|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|OS|COMPUTERNAME|USERPROFILE|USERDOMAIN|HOME(DRIVE|PATH)"
    r"|(LOCAL)?APPDATA|PROGRAMDATA|ALLUSERSPROFILE|PUBLIC|(COMMON)?PROGRAM(FILES(\(X86\))?|W6432)"
    r"|NUMBER_OF_PROCESSORS|PROCESSOR_\w+|WINE\w+",
    re.IGNORECASE,
)
_HOSTS_OWN = ("NEKOHOST_", "OTEL_")
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)


def environment_for_children() -> dict[str, str]:
    """The host's environment without its own variables and its exporter's, which hold secrets."""
    return {name: os.environ[name] for name in os.environ if not name.startswith(_HOSTS_OWN)}


def guarded_variables() -> list[str]:
    """The names of those that a plugin gets only with a right."""
    return [name for name in os.environ if not (name.startswith(_HOSTS_OWN) or _is_harmless(name))]


def harmless_environment() -> dict[str, str]:
    """What every plugin gets: paths, locale, time zone, proxies and certificates."""
    return {name: os.environ[name] for name in os.environ if _is_harmless(name)}


@cache
def _is_harmless(name: str) -> bool:
    return bool(_HARMLESS.fullmatch(name)) and not looks_secret(name)


def looks_secret(name: str) -> bool:
    return bool(_SECRET.search(name))
