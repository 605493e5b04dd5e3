"""Appends to one project's chain, under its lock."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    CompoundSelect,
    Connection,
    FromClause,
    Select,
    Text,
    cast,
    null,
    or_,
    select,
    union_all,
)

from trial_ledger.forks import no_fork
from trial_ledger.storage.database import Database
from trial_ledger.storage.dialect import Dialect, run
from trial_ledger.storage.fingerprints import End, from_seq
from trial_ledger.storage.reader import head_query, records_query
from trial_ledger.storage.rows import Stored, stored
from trial_ledger.storage.tables import address, entries, series

SEQ, FINGERPRINT, HASH = map(entries.columns.keys().index, ("seq", "fingerprint", "hash"))


class Neighbours(NamedTuple):
    entries: list[Stored]
    """Oldest first, so the last is the head of the chain."""
    series: set[str]


class Writer:
    def __init__(self, database: Database, connection: Connection, project: str) -> None:
        self._dialect, self._connection, self.project = database.dialect, connection, project
        self._first_runs = database.first_runs.of(project)
        self._head: End | None = None

    def neighbours(
        self,
        ids: Collection[str] = (),
        fingerprints: Sequence[int] = (),
        families: Collection[str] = (),
        digests: Collection[str] = (),
    ) -> Neighbours:
        """All that new entries depend on, in one round trip unless another process has written.

        That is the head, the entries with these ids or fingerprints, each family's newest entry and
        plans, and which of these series are stored.
        """
        known, seqs = self._first_runs.find(fingerprints)
        found = self._neighbours(ids, seqs, families, digests)
        self._head = head = (
            End(found.entries[-1].entry["seq"], found.entries[-1].hash) if found.entries else End()
        )
        if fingerprints and known != head:
            self._first_runs.catch_up(self._connection, head)
            if more := self._first_runs.find(fingerprints)[1] - seqs:
                found = self._neighbours(ids, seqs | more, families, digests)
        return found

    def _neighbours(
        self, ids: Collection[str], seqs: Collection[int], families: Collection[str], digests: Collection[str]
    ) -> Neighbours:
        lists = {
            "addresses": [address(self.project, id) for id in ids],
            "seqs": [str(seq) for seq in seqs],
            "families": families,
            "series": [address(self.project, digest) for digest in digests],
        }
        asked = {name: self._dialect.as_list(values) for name, values in lists.items() if values}
        query = _neighbours_query(self._dialect, tuple(asked))
        rows = run(self._connection, query, project=self.project, kind="plan", **asked)
        found = stored({(body, hash) for body, hash in rows if body is not None})
        return Neighbours(
            sorted(found, key=lambda item: item.entry["seq"]),
            {key.rpartition("/")[2] for body, key in rows if body is None and key},
        )

    def end(self) -> End | None:
        return _end(self._connection, self.project)

    def records(self, kind: str) -> list[Stored]:
        query = records_query().order_by(entries.c.seq)
        return stored(self._connection.execute(query, {"project": self.project, "kind": kind}))

    def append(self, rows: Sequence[Sequence[Any]], new_series: Mapping[str, bytes]) -> None:
        """Add rows made by `rows.row_of`, and series that the project does not hold yet."""
        named = [(address(self.project, digest), data) for digest, data in new_series.items()]
        if rows or named:
            self._dialect.insert(self._connection, {series: named, entries: rows})
        if rows and self._head:
            pairs = [(row[FINGERPRINT], row[SEQ]) for row in rows if row[FINGERPRINT] is not None]
            since, self._head = self._head, End(rows[-1][SEQ], rows[-1][HASH])
            self._first_runs.extend(since, pairs, self._head)


def _end(connection: Connection, project: str) -> End | None:
    """From the newest entry's columns, which outlive any damage to its text."""
    query = head_query().with_only_columns(entries.c.seq, entries.c.hash)
    row = connection.execute(query, {"project": project}).first()
    return None if row is None else End(*row)


def read_fingerprints(database: Database, project: str) -> None:
    """Before a process first records trials in a project, so that no other writer waits while it reads."""
    with no_fork(database.dialect):  # a child would inherit a lock that no thread of its own releases
        first_runs = database.first_runs.of(project)
    if not first_runs.end.seq:
        with database.reading() as connection:
            first_runs.catch_up(connection, _end(connection, project) or End())


@contextmanager
def writer(database: Database, project: str, brief: bool = False) -> Iterator[Writer]:
    """Everything appended in the block is durable when it ends, or none of it is stored.

    A `brief` block only asks for neighbours and appends one entry.
    """
    with database.writing(project, brief) as connection:
        yield Writer(database, connection, project)


@lru_cache(maxsize=64)
def _neighbours_query(dialect: Dialect, asked: tuple[str, ...]) -> CompoundSelect[Any, Any]:
    """With a part only for each list that is `asked`, since one that finds nothing still takes time."""
    family, seq = dialect.each_text("families"), dialect.each_text("seqs")
    parts = {
        "addresses": select(entries.c.body, entries.c.hash).where(
            dialect.is_in(entries.c.address, "addresses")
        ),
        "seqs": _for_each(seq, from_seq(cast(seq.c.value, BigInteger))),
        "families": _for_each(family, head_query().where(entries.c.family == family.c.value)),
        "series": select(cast(null(), Text), series.c.address).where(
            dialect.is_in(series.c.address, "series")
        ),
    }
    in_families = [dialect.is_in(entries.c.family, "families")] if "families" in asked else []
    plans = records_query().where(or_(entries.c.family.is_(None), *in_families))
    return union_all(select(head_query().subquery()), plans, *(parts[name] for name in asked))


def _for_each(values: FromClause, query: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    """The text and hash of the one entry that `query` finds for each value, or else two NULLs."""
    columns = (entries.c.body, entries.c.hash)
    return select(*(query.with_only_columns(each).scalar_subquery() for each in columns)).select_from(values)
