"""The runs that are in progress, and the latest that have finished."""

from collections import OrderedDict

from nekohost.host.calls.idempotency import IdempotencyKeys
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
        raise HostError(Code.RUN_NOT_FOUND, f"There is no run {run_id[:64]!r}, or it has expired.")

    def latest(self) -> list[Run]:
        """Newest first."""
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
