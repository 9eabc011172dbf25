"""The runs that are in progress, and the latest that have finished."""

from collections import OrderedDict

from nekohost.host.calls.runs import Run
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

    def __init__(self) -> None:
        self.active: dict[str, Run] = {}
        self._awaiting_a_reader = _FinishedRuns(500, 256 * MIB)
        self._delivered = _FinishedRuns(200, 32 * MIB)
        self._all = (self.active, self._awaiting_a_reader.runs, self._delivered.runs)

    def __getitem__(self, run_id: str) -> Run:
        for runs in self._all:
            if run := runs.get(run_id):
                return run
        raise HostError(Code.RUN_NOT_FOUND, f"There is no run {run_id[:64]!r}, or it has expired.")

    def latest(self) -> list[Run]:
        """Newest first."""
        runs = [run for kept in self._all for run in kept.values() if run.recorded]
        return sorted(runs, key=lambda run: run.id, reverse=True)

    def twin_of(self, run: Run) -> Run | None:
        """The earlier run that `run` repeats, going by its idempotency key."""
        key, target = run.idempotency_key, (run.plugin_id, run.entry_id)
        for runs in self._all if key else ():
            for each in runs.values():
                if each.idempotency_key == key and (each.plugin_id, each.entry_id) == target:
                    return each
        return None

    def finish(self, run: Run, *, delivered: bool) -> None:
        del self.active[run.id]
        if run.recorded:
            (self._delivered if delivered else self._awaiting_a_reader).add(run)
