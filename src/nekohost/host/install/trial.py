"""The first start after an upgrade decides whether the upgrade stays."""

import asyncio
import logging
from typing import TYPE_CHECKING

from nekohost.host.install.installations import Installations
from nekohost.host.libraries import discard_environments
from nekohost.support.errors import HostError
from nekohost.support.layout import Layout
from nekohost.wire.messages import Problem

if TYPE_CHECKING:
    from nekohost.host.plugins.plugin import Plugin

logger = logging.getLogger(__name__)


class Trial:
    """Its state is on disk, so it also covers an upgrade that was made with no host running.

    The renames are done on the loop: no start or stop may come between a verdict and its effect.
    """

    def __init__(self, plugin: "Plugin", layout: Layout) -> None:
        self._plugin = plugin
        self._layout = layout
        self._installations = Installations(layout)
        self.failure: Problem | None = None
        """Why the latest upgrade was rolled back, if it was."""

    def passed(self) -> None:
        if self._is_open():
            try:
                self._installations.confirm(self._plugin.id)
            except HostError as error:
                self._plugin.log.note("WARNING", error.message)
            discard_environments(self._plugin.id, self._layout.environments, keep_latest=True)

    def failed(self, problem: Problem) -> bool:
        """Puts the earlier version back, if there is one. True if it is about to be started."""
        plugin = self._plugin
        if not self._is_open():
            return False
        try:
            self._installations.roll_back(plugin.id)
        except HostError as error:
            plugin.log.note("ERROR", error.message)
            return False
        version = plugin.manifest.plugin.version if plugin.manifest else "as upgraded"
        message = f"{plugin.id} {version} did not start, and is rolled back: {problem.message}"
        self.failure = self.failure or Problem(message, problem.traceback)
        logger.warning(message)
        plugin.log.note("WARNING", message)
        asyncio.get_running_loop().call_soon(self._start_unless_stopped)
        return True

    def _is_open(self) -> bool:
        is_installed = self._plugin.folder == self._installations.folder(self._plugin.id)
        return is_installed and self._installations.is_on_trial(self._plugin.id)

    def _start_unless_stopped(self) -> None:
        if self._plugin.is_starting:
            self._plugin.runner.start()
