"""Starting and ending workers' processes. Each platform has a `Launcher` of the same shape."""

import sys

from nekohost.host.running.processes.process import Process

if sys.platform == "win32":
    from nekohost.host.running.processes.windows import Launcher
else:
    from nekohost.host.running.processes.posix import Launcher

__all__ = ["Launcher", "Process"]
