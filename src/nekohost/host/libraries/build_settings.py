"""The user's settings for uv, copied for a build with every password and token taken out."""

import os
import re
import ssl
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import getproxies, url2pathname

import tomlkit

from nekohost.host.libraries import mirrors
from nekohost.support.addresses import may_hold_secret
from nekohost.support.environment import looks_secret
from nekohost.support.files import read_optional_toml

_NAMES_A_SOURCE = re.compile(r"index(.url)?$|find.links|constraint|override", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:([\w.-]+)=)?(https?://[^\s,]+)")
"""In a variable, an index may have its name in front."""


class BuildSettings:
    """Writes them to `file`. A mirror with a secret is reached by a relay until `relays` close."""

    def __init__(self, file: Path, relays: ExitStack) -> None:
        self._relays = relays
        self.variables = mirrors.certificates_from_pip()
        self.readable = list(map(Path, self.variables.values()))
        """The files and folders of packages that the settings name."""
        layers = [(Path(), mirrors.settings_from_pip())]
        layers += [(each.parent, read_optional_toml(each)) for each in mirrors.uv_files()]
        self._unverified = os.environ.get("UV_INSECURE_HOST", "").split()
        for _, layer in layers:
            self._unverified += layer.get("allow-insecure-host", ())

        settings: mirrors.Settings = {}
        for folder, layer in layers:
            for name, value in self._copy(layer, folder).items():
                # uv joins the lists of its files, and the user's items come first.
                settings[name] = value + settings.get(name, []) if type(value) is list else value
        file.write_text(tomlkit.dumps(settings), encoding="utf-8")
        for name, value in os.environ.items():
            if name.startswith("UV_") and _may_be_copied(name, value):
                self._copy_variable(name, value)
        self.variables["UV_CONFIG_FILE"] = str(file)

    def _copy_variable(self, name: str, value: str) -> None:
        if _NAMES_A_SOURCE.search(name):
            for item in re.split(r"[,\s]+", value):
                self._note_if_local(item)
            value = _ADDRESS.sub(
                lambda it: it[0].replace(it[2], self._address(it[2], it[1])), value
            )
        self.variables[name] = value

    def _copy(self, setting: Any, folder: Path, is_source: bool = False, index: str = "") -> Any:
        if isinstance(setting, dict):
            index = setting.get("name", "")
            return {
                name: self._copy(value, folder, _is_source(name, is_source), index)
                for name, value in setting.items()
                if _is_source(name, is_source) or _may_be_copied(name, value)
            }
        if isinstance(setting, list):
            return [self._copy(each, folder, is_source) for each in setting]
        if not (is_source and isinstance(setting, str)):
            return setting
        if _ADDRESS.match(setting):
            return self._address(setting, index)
        if os.path.exists(path := (folder / setting).absolute()):  # noqa: PTH110 - any text may come
            setting = str(path)
        self._note_if_local(setting)
        return setting

    def _note_if_local(self, source: str) -> None:
        path = Path(url2pathname(urlsplit(source).path) if source.startswith("file:") else source)
        if path.is_absolute():
            self.readable.append(path)

    def _address(self, url: str, index: str | None) -> str:
        parts = urlsplit(url)
        prefix = "UV_INDEX_" + re.sub(r"\W", "_", index or "").upper()
        given = [quote(os.environ.get(f"{prefix}_{it}", ""), "") for it in ("USERNAME", "PASSWORD")]
        if any(given) and "@" not in parts.netloc:
            parts = parts._replace(netloc=f"{':'.join(given)}@{parts.netloc}")
        if not may_hold_secret(parts.geturl()):
            return url
        from nekohost.host.libraries.relay import relayed

        direct = ",".join(filter(None, ("127.0.0.1", getproxies().get("no"))))
        self.variables |= {"NO_PROXY": direct, "no_proxy": direct}
        return self._relays.enter_context(relayed(parts.geturl(), self._tls_for(parts.hostname)))

    def _tls_for(self, host: str | None) -> ssl.SSLContext:
        tls = ssl.create_default_context(cafile=self.variables.get("SSL_CERT_FILE"))
        if host in (urlsplit(it if "//" in it else f"//{it}").hostname for it in self._unverified):
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        return tls


def _is_source(name: str, is_within_source: bool) -> bool:
    return name == "url" if is_within_source else bool(_NAMES_A_SOURCE.search(name))


def _may_be_copied(name: str, value: object) -> bool:
    if looks_secret(name) or name.endswith("_USERNAME"):  # A token may be given as a user's name.
        return False
    has_secret = not isinstance(value, dict) and may_hold_secret(str(value))
    return not has_secret or bool(_NAMES_A_SOURCE.search(name))
