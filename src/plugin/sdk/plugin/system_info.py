"""Facts about the host and the machine."""

import platform
import struct
import sys
from typing import TYPE_CHECKING

from nekohost.wire.messages import Table
from plugin.sdk.plugin.errors import SdkError
from plugin.sdk.plugin.results import Err, Ok, Result

if TYPE_CHECKING:
    from plugin.sdk.plugin.context import PluginContext


class SystemInfo:
    def __init__(self, ctx: "PluginContext") -> None:
        self.ctx = ctx

    async def get_system_config(self, *, timeout: float = 5.0) -> Result[Table, SdkError]:
        """`{"config": settings}`, with the settings of `get_server_settings`."""
        try:
            return Ok(await self.ctx.get_system_config(timeout))
        except SdkError as error:
            return Err(error)

    async def get_server_settings(self, *, timeout: float = 5.0) -> Result[Table, SdkError]:
        """The host's folders, timeouts and limits. No secret is among them."""
        return (await self.get_system_config(timeout=timeout)).map(lambda reply: reply["config"])

    async def get_python_env(self) -> Result[Table, SdkError]:
        parts = ("major", "minor", "micro", "releaselevel", "serial")
        python = {
            "version": sys.version,
            "version_info": dict(zip(parts, sys.version_info, strict=True)),
            "implementation": platform.python_implementation(),
            "executable": sys.executable,
            "prefix": sys.prefix,
            "base_prefix": sys.base_prefix,
        }
        linkage = {"win32": "WindowsPE", "darwin": "Mach-O"}.get(sys.platform, "ELF")
        system = {
            "platform": sys.platform,
            "platform_str": platform.platform(),
            "system": platform.system(),
            "release": platform.release(),
            "version": platform.version(),
            "machine": platform.machine(),
            "processor": platform.processor(),
            "architecture": {"bits": f"{struct.calcsize('P') * 8}bit", "linkage": linkage},
        }
        return Ok({"python": python, "os": system})
