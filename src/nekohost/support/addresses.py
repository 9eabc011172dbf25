"""Telling whether the address of a package mirror may hold a secret."""

import re
from ipaddress import ip_address

_ADDRESS = re.compile(r"""://([^/?\s]*)([^\s"',]*)""")
_USUAL_PATH = re.compile(r"(/(\+?simple|pypi|web|root|repository|artifactory|api|whl|cpu))*/?")


def may_hold_secret(text: str) -> bool:
    """Whether an address in `text` has a login, or anything after its host but the usual words.

    Some mirrors take a token as part of the path, and nothing marks it as one.
    """
    return any(
        "@" in host or not _USUAL_PATH.fullmatch(rest) for host, rest in _ADDRESS.findall(text)
    )


def is_loopback(host: str) -> bool:
    try:
        return host in ("127.0.0.1", "localhost") or ip_address(host).is_loopback
    except ValueError:
        return False
