"""Building the plugin's package, paired with this host."""

import json
import re
import shutil
from pathlib import Path

from nekohost.bridge.protocol import PLUGIN_ID
from nekohost.host.manifest import MANIFEST_NAME, read_manifest
from nekohost.host.packages.build import build_package
from nekohost.support.errors import Code, HostError
from nekohost.support.files import write_atomically
from nekohost.support.layout import Layout
from nekohost.support.scratch import scratch_folder
from nekohost.support.version import __version__

FILE_NAME = f"{PLUGIN_ID}.neko-plugin"

_ORIGIN = re.compile(r"https?://([A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?")


def checked_url(url: str) -> str:
    if not _ORIGIN.fullmatch(origin := url.strip().removesuffix("/")):
        message = f"{url[:200]!r} is not a host's address. Write it like https://neko.example.com."
        raise HostError(Code.VALIDATION_ERROR, message)
    return origin


def paired_package(layout: Layout, url: str, token: str) -> bytes:
    """The token is in a file of its own, since N.E.K.O shows a plugin's config to any program."""
    with scratch_folder(layout.own) as scratch:
        folder = scratch / PLUGIN_ID
        shutil.copytree(
            Path(__file__).with_name(PLUGIN_ID),
            folder,
            ignore=shutil.ignore_patterns("__pycache__"),
            copy_function=shutil.copyfile,
        )
        manifest = folder / MANIFEST_NAME
        manifest.write_bytes(manifest.read_bytes().replace(b"0.0.0", __version__.encode(), 1))
        pairing = {"url": url, "token": token, "address_file": str(_address_file(layout))}
        (folder / "pairing.json").write_text(json.dumps(pairing), "ascii")
        build_package([read_manifest(folder)], scratch / FILE_NAME)
        return (scratch / FILE_NAME).read_bytes()


def leave_address(layout: Layout, url: str) -> None:
    """For a plugin on this machine. The host's own address file also has the owner's token."""
    write_atomically(_address_file(layout), url.encode())


def _address_file(layout: Layout) -> Path:
    return layout.own / "bridge" / "address"
