"""`Spending`: the tokens that each plugin has used on each day, and its daily budget.

A request reserves the most that it may cost before it is sent. So what is spent and what is
under way together stay within the budget, however many requests there are at once.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta

from msgspec import Struct, structs

from nekohost.host.plugins.grants import Grants
from nekohost.host.plugins.preferences import Preferences
from nekohost.models.gateway.completion_request import DEFAULT_OUTPUT_TOKENS
from nekohost.models.requests import Usage
from nekohost.support.errors import HostError
from nekohost.support.json_file import JsonFile
from nekohost.support.layout import Layout
from nekohost.support.tasks import in_background, run_to_end

logger = logging.getLogger(__name__)

DEFAULT_DAILY_TOKENS = 200_000
MAX_REQUESTS_AT_ONCE = 16
KEPT_DAYS = 31
SAVE_PAUSE_SECONDS = 1.0


class DaySpending(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    requests: int = 0
    refused_at: int | None = None
    """The budget that it ran into, if it did."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class _Record(Struct, frozen=True):
    days: dict[str, DaySpending] = {}
    """By their ISO dates."""
    usages: frozenset[str] = frozenset()
    """Those that it has ever asked for."""


class OverBudgetError(Exception):
    pass


@dataclass(eq=False)
class Reservation:
    input_tokens: int
    output_tokens: int
    used: Usage | None = None
    """What to charge. None if the request cost nothing."""


@dataclass
class _InFlight:
    reservations: set[Reservation] = field(default_factory=set)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    one_ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def tokens(self) -> int:
        return sum(each.input_tokens + each.output_tokens for each in self.reservations)


class Spending:
    def __init__(self, layout: Layout, grants: Grants, preferences: Preferences) -> None:
        self.today = date.today
        self._grants = grants
        self._records = JsonFile(layout.model_spending, dict[str, _Record])
        self._preferences = preferences
        self._in_flight = defaultdict[str, _InFlight](_InFlight)
        self._unsaved = asyncio.Event()
        self._problem: HostError | None = None

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        """Load it, and keep it saved. With a damaged file, plugins run but can spend nothing."""
        try:
            self._records.load()
        except HostError as error:
            self._problem = error
        try:
            async with in_background(self._keep_saving()):
                yield
        finally:
            await self._save()

    def check_readable(self) -> None:
        if self._problem:
            raise self._problem.with_traceback(None)

    def budget(self, plugin_id: str) -> int:
        chosen = self._preferences.of(plugin_id).daily_tokens
        return DEFAULT_DAILY_TOKENS if chosen is None else chosen

    def tokens_today(self, plugin_id: str) -> int:
        return sum(self.of_today(id).tokens for id in self._ids_of(plugin_id))

    async def set_budget(self, plugin_id: str, tokens: int | None) -> None:
        """With None, it has the default."""
        await self._preferences.change(plugin_id, daily_tokens=tokens)

    def spenders(self) -> list[str]:
        return sorted(filter(self.days, self._records.items))

    def days(self, plugin_id: str) -> dict[str, DaySpending]:
        dropped = str(self.today() - timedelta(days=KEPT_DAYS))
        return {day: spent for day, spent in self._record(plugin_id).days.items() if day > dropped}

    def usages(self, plugin_id: str) -> frozenset[str]:
        return self._record(plugin_id).usages

    def of_today(self, plugin_id: str) -> DaySpending:
        return self._record(plugin_id).days.get(str(self.today()), DaySpending())

    def note_usage(self, plugin_id: str, usage_id: str) -> None:
        record = self._record(plugin_id)
        if usage_id not in record.usages:
            self._stage(plugin_id, structs.replace(record, usages=record.usages | {usage_id}))

    def note_refusal(self, plugin_id: str) -> bool:
        """True the first time on this day that it runs into this budget."""
        day, budget = self.of_today(plugin_id), self.budget(plugin_id)
        self._set_today(plugin_id, structs.replace(day, refused_at=budget))
        return day.refused_at != budget

    @asynccontextmanager
    async def reserved(self, plugin_id: str, input: int, output: int) -> AsyncIterator[Reservation]:
        """It waits while others hold what it needs, since they mostly use less.

        A long output is cut to what is left. Raises `OverBudgetError` if that is too little.
        """
        others = self._in_flight[plugin_id]
        async with others.turn:
            while True:
                left = self.budget(plugin_id) - self.tokens_today(plugin_id) - input
                if left < min(output, DEFAULT_OUTPUT_TOKENS):
                    raise OverBudgetError
                has_room = len(others.reservations) < MAX_REQUESTS_AT_ONCE
                if has_room and min(output, left) <= left - others.tokens:
                    break
                others.one_ended.clear()
                await others.one_ended.wait()
            reservation = Reservation(input, min(output, left))
            others.reservations.add(reservation)
        try:
            yield reservation
        finally:
            others.reservations.remove(reservation)
            others.one_ended.set()
            if reservation.used:
                self._charge(plugin_id, reservation.used)

    def _charge(self, plugin_id: str, used: Usage) -> None:
        day = self.of_today(plugin_id)
        charged = structs.replace(
            day,
            input_tokens=day.input_tokens + used.input_tokens,
            output_tokens=day.output_tokens + used.output_tokens,
            requests=day.requests + 1,
        )
        self._set_today(plugin_id, charged)

    def _ids_of(self, plugin_id: str) -> list[str]:
        """Newest first. A plugin can rewrite its own id, which must not begin its day anew."""
        record = self._grants.record_of(plugin_id)
        return list(dict.fromkeys([plugin_id, *reversed(record.former_ids if record else ())]))

    def _record(self, plugin_id: str) -> _Record:
        return self._records.items.get(plugin_id) or _Record()

    def _set_today(self, plugin_id: str, spent: DaySpending) -> None:
        days = self.days(plugin_id) | {str(self.today()): spent}
        self._stage(plugin_id, structs.replace(self._record(plugin_id), days=days))

    def _stage(self, plugin_id: str, record: _Record) -> None:
        self._records.stage(plugin_id, record)
        self._unsaved.set()

    async def _keep_saving(self) -> None:
        while True:
            await self._unsaved.wait()
            self._unsaved.clear()
            await run_to_end(self._save())
            await asyncio.sleep(SAVE_PAUSE_SECONDS)

    async def _save(self) -> None:
        try:
            await self._records.flush()
        except HostError as error:  # The count in memory still holds plugins to their budgets.
            logger.warning("Plugins' spending could not be saved. %s", error.message)
