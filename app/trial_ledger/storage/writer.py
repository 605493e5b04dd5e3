"""Appends to one project's chain, under its lock."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import CompoundSelect, Connection, Text, bindparam, cast, null, or_, select, union_all

from trial_ledger.storage.database import Database
from trial_ledger.storage.dialect import Dialect
from trial_ledger.storage.reader import head_query, records_query
from trial_ledger.storage.rows import Stored, stored
from trial_ledger.storage.tables import address, entries, series


class Neighbours(NamedTuple):
    entries: list[Stored]
    """Oldest first, so the last is the head of the chain."""
    series: set[str]


class Writer:
    def __init__(self, dialect: Dialect, connection: Connection, project: str) -> None:
        self._dialect, self._connection, self.project = dialect, connection, project

    def neighbours(
        self,
        ids: Collection[str] = (),
        fingerprints: Collection[int] = (),
        families: Collection[str] = (),
        digests: Collection[str] = (),
    ) -> Neighbours:
        """All that new entries depend on, in one round trip.

        That is the head, the entries with these ids or fingerprints, each family's newest entry and
        plans, and which of these series are stored.
        """
        as_list, project = self._dialect.as_list, self.project
        rows = self._connection.execute(
            _neighbours_query(self._dialect),
            {
                "project": project,
                "addresses": as_list([address(project, id) for id in ids]),
                "fingerprints": as_list(fingerprints),
                "families": as_list(families),
                "series": as_list([address(project, digest) for digest in digests]),
                "kind": "plan",
            },
        ).all()
        found = stored({(body, hash) for body, hash in rows if body is not None})
        ours = [item for item in found if item.entry["project"] == project]
        return Neighbours(
            sorted(ours, key=lambda item: item.entry["seq"]),
            {key.rpartition("/")[2] for body, key in rows if body is None},
        )

    def end(self) -> tuple[int, str] | None:
        """The `seq` and `hash` columns of the newest entry, which outlive any damage to its text."""
        query = head_query().with_only_columns(entries.c.seq, entries.c.hash)
        row = self._connection.execute(query, {"project": self.project}).first()
        return None if row is None else (row.seq, row.hash)

    def records(self, kind: str) -> list[Stored]:
        query = records_query().order_by(entries.c.seq)
        return stored(self._connection.execute(query, {"project": self.project, "kind": kind}))

    def append(self, rows: Sequence[Sequence[Any]], new_series: Mapping[str, bytes]) -> None:
        """Add rows made by `rows.row_of`, and series that the project does not hold yet."""
        named = [(address(self.project, digest), data) for digest, data in new_series.items()]
        if rows or named:
            self._dialect.insert(self._connection, {series: named, entries: rows})


@contextmanager
def writer(database: Database, project: str) -> Iterator[Writer]:
    """Everything appended in the block is durable when it ends, or none of it is stored."""
    with database.writing(project) as connection:
        yield Writer(database.dialect, connection, project)


@lru_cache(maxsize=16)
def _neighbours_query(dialect: Dialect) -> CompoundSelect[Any, Any]:
    entry = select(entries.c.body, entries.c.hash)
    family = dialect.each_text("families")
    newest = (
        select(entries.c.body)
        .where(entries.c.project == bindparam("project"), entries.c.family == family.c.value)
        .order_by(entries.c.seq.desc())
        .limit(1)
    )
    newest_in_family = (
        select(
            newest.scalar_subquery().label("body"),
            newest.with_only_columns(entries.c.hash).scalar_subquery().label("hash"),
        )
        .select_from(family)
        .subquery()
    )
    return union_all(
        select(head_query().subquery()),
        entry.where(dialect.is_in(entries.c.address, "addresses")),
        entry.where(dialect.is_in(entries.c.fingerprint, "fingerprints")),
        select(newest_in_family).where(newest_in_family.c.hash.is_not(None)),
        records_query().where(or_(entries.c.family.is_(None), dialect.is_in(entries.c.family, "families"))),
        select(cast(null(), Text), series.c.address).where(dialect.is_in(series.c.address, "series")),
    )
