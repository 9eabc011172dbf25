"""Builds the web assets along with the package, using Deno from PyPI, so Node is not needed."""

import os
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ASSETS = "nekohost/server/assets"


class WebAssets(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            self._build_into(Path(self.root, "src", ASSETS))
            return
        # A wheel gets a folder of its own, so that no chunk of an earlier build is shipped.
        self._scratch = tempfile.TemporaryDirectory()
        self._build_into(Path(self._scratch.name))
        build_data["force_include"][self._scratch.name] = ASSETS

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._scratch.cleanup()

    def _build_into(self, folder: Path) -> None:
        subprocess.run(
            [_deno(), "run", "--allow-all", "build.ts", folder],
            cwd=Path(self.root, "web"),
            # The system's certificates let the download work behind a company's proxy.
            env={"DENO_TLS_CA_STORE": "mozilla,system", **os.environ},
            check=True,
        )


def _deno() -> Path:
    """From the package's list of files: its own finder looks outside pip's build environment."""
    files = metadata.files("deno") or ()
    return Path(str(next(file.locate() for file in files if file.name in ("deno", "deno.exe"))))
