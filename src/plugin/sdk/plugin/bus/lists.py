"""The list that a read gives."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from nekohost.wire.messages import Table
from nekohost.wire.records import Query, Record
from plugin.sdk.plugin.bus import steps
from plugin.sdk.plugin.bus.steps import Predicate, Step
from plugin.sdk.plugin.link import HostLink

if TYPE_CHECKING:
    from plugin.sdk.plugin.bus.watchers import Watcher

R = TypeVar("R", bound=Record)


class BusList(Generic[R]):
    """Records as they were when read. Each operation gives a new list."""

    def __init__(
        self, link: HostLink, query: Query, items: list[R], chain: tuple[Step, ...] = ()
    ) -> None:
        self.items = items
        self.query = query
        self._link = link
        self._chain = chain

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[R]:
        return iter(self.items)

    @overload
    def __getitem__(self, index: int) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> list[R]: ...
    def __getitem__(self, index: int | slice) -> R | list[R]:
        return self.items[index]

    def count(self) -> int:
        return len(self.items)

    def dump(self) -> list[Table]:
        return [record.dump() for record in self.items]

    size = count
    dump_records = dump

    def explain(self) -> str:
        read = f"{self.query.store}.get(max_count={self.query.max_count})"
        return ".".join([read, *(step.description for step in self._chain)])

    def filter(
        self, predicate: Predicate | None = None, *, strict: bool = True, **conditions: Any
    ) -> Self:
        """Keep records by `field=`, `field_min=`, `field_max=`, `field_re=`, or a predicate."""
        narrowed = self if predicate is None else self.where(predicate)
        return narrowed._then(steps.filter_step(conditions, strict))

    def where(self, predicate: Predicate) -> Self:
        return self._then(steps.where_step(predicate))

    def sort(
        self,
        *,
        by: str | Sequence[str] | None = None,
        key: Predicate | None = None,
        cast: str | None = None,
        reverse: bool = False,
    ) -> Self:
        return self._then(steps.sort_step(by, key, cast, reverse))

    def limit(self, n: int) -> Self:
        return self._then(steps.limit_step(n))

    def watch(
        self, ctx: object = None, *, bus: object = None, debounce_ms: float = 0.0
    ) -> "Watcher[R]":
        """Follow this list as its store changes. It already knows its `ctx` and `bus`."""
        from plugin.sdk.plugin.bus.watchers import Watcher

        if self.query.store not in ("messages", "events", "lifecycle"):
            raise TypeError(f"bus.{self.query.store} cannot be watched. Read it again instead.")
        if not all(step.replayable for step in self._chain):
            raise TypeError(f"{self.explain()} cannot be watched. Use fields, not callables.")
        return Watcher(self._link, self, debounce_ms / 1000)

    def replayed_on(self, records: list[R]) -> Self:
        """This list as it would be if the read had found `records`, given oldest first."""
        items = records[::-1] if self.query.newest_first else records
        for step in self._chain:
            items = step.apply(items)
        return type(self)(self._link, self.query, items, self._chain)

    def _then(self, step: Step) -> Self:
        return type(self)(self._link, self.query, step.apply(self.items), (*self._chain, step))
