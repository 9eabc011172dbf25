"""The runs that are in progress, the latest that have finished, and those that are saved."""

from collections import OrderedDict
from pathlib import Path

from nekohost.host.calls.history_file import RunFilter
from nekohost.host.calls.idempotency import IdempotencyKeys
from nekohost.host.calls.runs import Run
from nekohost.host.calls.saved_runs import SavedRuns, category_of, is_worth_saving
from nekohost.support.errors import Code, HostError
from nekohost.support.sizes import MIB


class _FinishedRuns:
    def __init__(self, max_runs: int, max_bytes: int) -> None:
        self.runs: OrderedDict[str, Run] = OrderedDict()
        self._max_runs, self._max_bytes, self._bytes = max_runs, max_bytes, 0

    def add(self, run: Run) -> None:
        self.runs[run.id] = run
        self._bytes += run.size
        while len(self.runs) > self._max_runs or (
            self._bytes > self._max_bytes and len(self.runs) > 1
        ):
            self._bytes -= self.runs.popitem(last=False)[1].size


class History:
    """Two buffers, so that a flood of direct calls cannot evict a result that awaits its reader."""

    def __init__(self, path: Path) -> None:
        self.active: dict[str, Run] = {}
        self.saved = SavedRuns(path, self.active)
        self.keys = IdempotencyKeys()
        self._awaiting_a_reader = _FinishedRuns(500, 256 * MIB)
        self._delivered = _FinishedRuns(200, 32 * MIB)
        self._all = (self.active, self._awaiting_a_reader.runs, self._delivered.runs)

    def __getitem__(self, run_id: str) -> Run:
        for runs in self._all:
            if run := runs.get(run_id):
                return run
        if run := self.keys.recall(run_id):
            return run
        raise _not_found(run_id)

    async def find(self, run_id: str) -> Run:
        """From memory, or else from the disk."""
        run = next((runs[run_id] for runs in self._all if run_id in runs), None)
        if run := run or await self.saved.find(run_id) or self.keys.recall(run_id):
            return run
        raise _not_found(run_id)

    async def search(self, wanted: RunFilter) -> list[Run]:
        """In memory and on the disk, newest first."""
        found = {run.id: run for run in await self.saved.search(wanted)}
        found |= {run.id: run for run in self.latest() if _matches(run, wanted)}
        newest = sorted(found.values(), key=lambda run: (run.created_at, run.id), reverse=True)
        return newest[: wanted.limit]

    def latest(self) -> list[Run]:
        """Those in memory, newest first."""
        runs = [run for kept in self._all for run in kept.values() if run.recorded]
        return sorted(runs, key=lambda run: run.id, reverse=True)

    def twin_of(self, run: Run) -> Run | None:
        """The earlier run that `run` repeats, going by its idempotency key."""
        run_id = self.keys.run_id_for(run)
        return self[run_id] if run_id and run_id != run.id else None

    def finish(self, run: Run, *, delivered: bool) -> None:
        del self.active[run.id]
        if run.idempotency_key:
            self.keys.finish(run)
        if run.recorded:
            (self._delivered if delivered else self._awaiting_a_reader).add(run)
        if run.recorded or is_worth_saving(run):
            self.saved.add(run)


def _matches(run: Run, wanted: RunFilter) -> bool:
    asked = wanted.plugin_id, wanted.entry_id, wanted.caller, wanted.token
    has = run.plugin_id, run.entry_id, run.caller.label, run.token_name
    return (
        all(not each or each == own for each, own in zip(asked, has, strict=True))
        and (not wanted.statuses or run.status in wanted.statuses)
        and (not wanted.before or run.created_at < wanted.before)
        and category_of(run) in wanted.categories
    )


def _not_found(run_id: str) -> HostError:
    return HostError(Code.RUN_NOT_FOUND, f"There is no run {run_id[:64]!r}, or it has expired.")
