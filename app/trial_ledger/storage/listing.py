"""Filtered, sorted pages of a project's trials."""

import math
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, func, or_, select

from trial_ledger.schemas.listing import TrialQuery
from trial_ledger.storage.database import Database
from trial_ledger.storage.dialect import Dialect
from trial_ledger.storage.rows import TAG_MARK, Stored, stored
from trial_ledger.storage.tables import BLOCK, BLOCK_ENTRIES, IS_TRIAL, address, entries

Position = tuple[float | None, int]
"""The Sharpe ratio and the seq of the last trial on the page before."""
Conditions = list[ColumnElement[bool]]
_sharpe, _seq = entries.c.sharpe, entries.c.seq


@dataclass
class Amended:
    """Ids of the first runs whose status or family a later entry changed. Their re-runs follow them."""

    withdrawn: set[str] = field(default_factory=set)
    families: dict[str, str] = field(default_factory=dict)


def page(
    database: Database, project: str, query: TrialQuery, amended: Amended, after: Position | None, size: int
) -> list[Stored]:
    with database.reading() as connection:
        filters = _Filters(database.dialect, connection, project, query, amended)
        pager = _Pager(connection, filters, after, size)
        found = pager.by_seq(query) if query.sort in ("seq", "-seq") else pager.by_sharpe(query)
    return stored((row.body, row.hash) for row in found)


class _Filters:
    """All but the bounds on the Sharpe ratio."""

    def __init__(
        self, dialect: Dialect, connection: Connection, project: str, query: TrialQuery, amended: Amended
    ) -> None:
        self._dialect, self._connection, self._project, column = dialect, connection, project, entries.c
        self.in_project = column.project == project
        self.lists: dict[str, object] = {}
        self.indexed: Conditions = []
        self.others: Conditions = []
        if query.family is not None:
            joined = {id for id, family in amended.families.items() if family == query.family}
            logged = column.family == query.family
            self.indexed.append(or_(logged, self._among("joined", joined)) if joined else logged)
        if query.dataset is not None:
            self.indexed.append(column.dataset == query.dataset)
        if query.status == "withdrawn":
            self.indexed.append(self._among("withdrawn", amended.withdrawn))
        elif query.status is not None:
            self.others += [column.status == query.status, ~self._among("withdrawn", amended.withdrawn)]
        if query.universe is not None:
            self.others.append(column.universe == query.universe)
        if query.tag is not None:
            self.others.append(dialect.contains(column.tags, f"{TAG_MARK}{query.tag}{TAG_MARK}"))

    def _among(self, name: str, ids: set[str]) -> ColumnElement[bool]:
        """These trials and their re-runs."""
        dialect, column = self._dialect, entries.c
        addresses = [address(self._project, id) for id in ids]
        repeats = select(column.address).where(dialect.is_in(column.repeat_of, name))
        addresses += self._connection.scalars(repeats, {name: dialect.as_list(addresses)})
        self.lists[name] = dialect.as_list(addresses)
        return dialect.is_in(column.address, name)


class _Pager:
    def __init__(self, connection: Connection, filters: _Filters, after: Position | None, size: int) -> None:
        self._connection, self._filters, self._after, self._size = connection, filters, after, size
        self._trials: Select[*tuple[Any, ...]] = (
            select(entries.c.body, entries.c.hash, _sharpe, _seq)
            .where(filters.in_project, IS_TRIAL, *filters.indexed, *filters.others)
            .limit(size)
        )

    def _fetch(self, statement: Select[*tuple[Any, ...]], **parameters: object) -> list[Row[Any]]:
        return list(self._connection.execute(statement, self._filters.lists | parameters))

    def by_seq(self, query: TrialQuery) -> list[Row[Any]]:
        trials, rising = self._trials, query.sort == "seq"
        if bounds := _bounds(query):
            trials = trials.where(_sharpe.between(*bounds))
        if self._after:
            trials = trials.where(_seq > self._after[1] if rising else _seq < self._after[1])
        return self._fetch(trials.order_by(_seq if rising else _seq.desc()))

    def by_sharpe(self, query: TrialQuery) -> list[Row[Any]]:
        trials, blocks = self._blocks()
        # Trials without a Sharpe come last both ways, whatever the database does with NULL.
        if self._after and self._after[0] is None:
            found, last_seq = [], self._after[1]
        else:
            found, last_seq = self._ranked(trials, blocks, query), 0
        for block in () if _bounds(query) else blocks:
            if len(found) < self._size:
                found += self._fetch(
                    trials.where(_sharpe.is_(None), _seq > last_seq).order_by(_seq), block=block
                )
        return found[: self._size]

    def _blocks(self) -> tuple[Select[*tuple[Any, ...]], range]:
        """The trials of one block, and the blocks. A few that another index finds are as one block."""
        in_project, indexed = self._filters.in_project, self._filters.indexed
        last = (self._connection.scalar(select(func.max(_seq)).where(in_project)) or 0) // BLOCK_ENTRIES
        if last and indexed:
            one_too_many = select(_seq).where(in_project, *indexed).offset(BLOCK_ENTRIES).limit(1)
            if not self._fetch(one_too_many):
                return self._trials, range(1)
        return self._trials.where(bindparam("block") == BLOCK), range(last + 1)

    def _ranked(self, trials: Select[*tuple[Any, ...]], blocks: range, query: TrialQuery) -> list[Row[Any]]:
        """Merges the blocks' rankings. Once the page is full, a block is asked only for what could enter."""
        falling = query.sort == "-sharpe"
        # One bound a side: of two, SQLite may search the index by the weaker.
        low, high = _bounds(query) or (-math.inf, math.inf)
        trials = trials.where(_sharpe.between(bindparam("low"), bindparam("high")))
        trials = trials.order_by(_sharpe.desc(), _seq) if falling else trials.order_by(_sharpe, _seq.desc())
        if self._after and (sharpe := self._after[0]) is not None:
            low, high = (low, min(high, sharpe)) if falling else (max(low, sharpe), high)
            seq = self._after[1]
            trials = trials.where(or_(_sharpe != sharpe, _seq > seq if falling else _seq < seq))
        found: list[Row[Any]] = []
        # Newest first, since a search tends to improve.
        for block in reversed(blocks):
            if more := self._fetch(trials, block=block, low=low, high=high):
                found = sorted(found + more, key=lambda row: (row.sharpe, -row.seq), reverse=falling)
                del found[self._size :]
            if len(found) == self._size:
                low, high = (found[-1].sharpe, high) if falling else (low, found[-1].sharpe)
        return found


def _bounds(query: TrialQuery) -> tuple[float, float] | None:
    low, high = query.min_sharpe, query.max_sharpe
    if low is None and high is None:
        return None
    return -math.inf if low is None else low, math.inf if high is None else high
