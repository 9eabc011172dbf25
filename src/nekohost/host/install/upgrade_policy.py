"""The first start after an upgrade decides whether the upgrade stays."""

import asyncio
import logging
from contextlib import suppress

from nekohost.host.config import Config
from nekohost.host.install.downloads import discard_old_downloads
from nekohost.host.install.versions import Versions
from nekohost.host.libraries import discard_environments
from nekohost.host.manifest import read_manifest
from nekohost.host.plugins.grants import Grants
from nekohost.host.plugins.plugin import Plugin
from nekohost.host.plugins.status import Status
from nekohost.host.running.start_policy import Blame, StartOutcome, StartPolicy
from nekohost.support.errors import Code, HostError
from nekohost.support.layout import Layout
from nekohost.support.phrases import phrased
from nekohost.wire.messages import Problem

logger = logging.getLogger(__name__)


class UpgradePolicy(StartPolicy):
    """Only a new version's own fault rolls it back. Any other leaves it on trial.

    The trial is recorded on disk, so it also covers an upgrade that was made with no host running.
    """

    def __init__(self, layout: Layout, grants: Grants) -> None:
        self._grants = grants
        self._layout = layout
        self._tried_again: set[tuple[str, str]] = set()
        """The ids and versions that have had the benefit of the doubt."""

    def recover_all(self) -> None:
        """Before the plugins are listed. One that cannot be recovered fails at its start."""
        discard_old_downloads(self._layout)
        for versions in Versions.with_history(self._layout):
            try:
                versions.recover()
            except HostError as error:
                logger.error(error.message)

    def configs_to_return_to(self, plugin: Plugin) -> list[Config]:
        """The snapshots that a failed trial may bring back. It blocks."""
        versions, configs = self._versions_of(plugin), []
        for code, storage in versions.fallbacks() if versions else ():
            with suppress(HostError):  # That version cannot run, with any config.
                configs.append(Config(read_manifest(code), storage))
        return configs

    async def before_planning(self, plugin: Plugin) -> None:
        if versions := self._versions_of(plugin):
            await plugin.change_files(versions.recover)

    async def before_launch(self, plugin: Plugin) -> None:
        if (versions := self._versions_of(plugin)) and versions.is_on_trial:
            await asyncio.to_thread(versions.note_attempt)

    async def accepts(self, plugin: Plugin, outcome: StartOutcome) -> bool:
        versions = self._versions_of(plugin)
        if not (versions and versions.is_on_trial):
            return True
        is_suspect = outcome.problem is not None and outcome.blame is not Blame.ENVIRONMENT
        if outcome.status is not Status.RUNNING:
            return not is_suspect
        if outcome.problem and not versions.previous_start_failed:
            if is_suspect:
                return False
            # It must not run on trial: its next start would set aside all that it saved.
            problem = outcome.problem
            raise HostError(problem.code, problem.phrased, traceback=problem.traceback)
        await asyncio.to_thread(versions.confirm)
        self._tried_again.discard((plugin.id, plugin.version))
        await asyncio.to_thread(discard_environments, plugin.id, self._layout.environments, keep=2)
        return True

    async def before_retry(self, plugin: Plugin, rejected: StartOutcome) -> None:
        problem, version = rejected.problem, plugin.version
        assert problem is not None
        if rejected.blame is Blame.UNKNOWN and (plugin.id, version) not in self._tried_again:
            self._tried_again.add((plugin.id, version))
            plugin.log.note("WARNING", f"{problem.message} The new version gets one more try.")
            return
        self._tried_again.discard((plugin.id, version))
        versions = Versions(self._layout, plugin.id)
        try:
            await self._grants.withdraw(plugin.id, versions.new_rights)
            aside = await plugin.change_files(lambda: versions.roll_back(version))
        except HostError as error:
            error.message = f"{problem.message}\n{error.message}"
            error.phrase = None
            raise
        message = phrased(
            f"{plugin.id} {version} did not start, and is rolled back: {problem.message}\n"
            f"Its code and data are kept in {aside}.",
            "rolled_back",
            version=version,
            cause=problem.phrased,
            folder=aside,
        )
        logger.warning(message)
        plugin.log.note("WARNING", f"{message}\n{problem.traceback}".strip())
        plugin.failed_upgrade = Problem(message, problem.traceback, Code.PLUGIN_UPGRADE_ROLLED_BACK)
        await plugin.reread()

    def advice_after_crash(self, plugin: Plugin) -> str:
        if self._versions_of(plugin) is None:
            return ""
        return f" If its last upgrade is the cause, `nekohost rollback {plugin.id}` undoes that."

    def _versions_of(self, plugin: Plugin) -> Versions | None:
        """None unless it is installed, and has an earlier version."""
        versions = Versions(self._layout, plugin.id)
        return versions if plugin.folder == versions.folder and versions.previous_folder else None
