"""Reads entries and series a page at a time, so that no reader holds a connection for long."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from sqlalchemy import Row, Select, bindparam, func, select

from trial_ledger.errors import BrokenChain
from trial_ledger.storage.database import Database
from trial_ledger.storage.rows import Stored, stored
from trial_ledger.storage.tables import IS_FIRST, IS_RECORD, address, entries, series

PAGE_ENTRIES = 2_000
PAGE_BYTES = 8 * 2**20
PAGE_SERIES = 256

_IN_PROJECT = entries.c.project == bindparam("project")


@cache
def head_query() -> Select[Any, Any]:
    return select(entries.c.body, entries.c.hash).where(_IN_PROJECT).order_by(entries.c.seq.desc()).limit(1)


@cache
def records_query() -> Select[Any, Any]:
    query = select(entries.c.body, entries.c.hash)
    return query.where(_IN_PROJECT, IS_RECORD, entries.c.kind == bindparam("kind"))


def _fetch(database: Database, query: Select[*tuple[Any, ...]], **parameters: object) -> list[Row[Any]]:
    with database.reading() as connection:
        return list(connection.execute(query, parameters))


def head(database: Database, project: str) -> Stored | None:
    return next(iter(stored(_fetch(database, head_query(), project=project))), None)


def count(database: Database, project: str, last: int) -> int:
    query = select(func.count()).where(_IN_PROJECT, entries.c.seq <= last)
    return int(_fetch(database, query, project=project)[0][0])


def heads(database: Database) -> list[Stored]:
    """The newest entry of every project."""
    projects = select(entries.c.project).where(IS_FIRST).subquery()
    later = entries.alias()
    last = select(func.max(later.c.seq)).where(later.c.project == projects.c.project).correlate(projects)
    query = select(entries.c.body, entries.c.hash).join(
        projects, (entries.c.project == projects.c.project) & (entries.c.seq == last.scalar_subquery())
    )
    return stored(_fetch(database, query))


def entry(database: Database, project: str, id: str) -> Stored | None:
    query = select(entries.c.body, entries.c.hash).where(entries.c.address == address(project, id))
    return next(iter(stored(_fetch(database, query))), None)


def records(database: Database, project: str, kind: str | None = None) -> list[Stored]:
    """The entries that are not trials, or those of one kind, oldest first."""
    query = select(entries.c.body, entries.c.hash).where(_IN_PROJECT, IS_RECORD)
    found = stored(_fetch(database, records_query() if kind else query, project=project, kind=kind))
    return sorted(found, key=lambda item: item.entry["seq"])


def scan(
    database: Database, project: str, last: int, *columns: str, dataset: str | None = None
) -> Iterator[Row[Any]]:
    """The named columns of entries 1 to `last`, in order, or of those on one dataset."""
    query = (
        select(*(entries.c[name] for name in columns))
        .where(_IN_PROJECT, entries.c.seq > bindparam("after"), entries.c.seq <= bindparam("until"))
        .order_by(entries.c.seq)
    )
    if dataset is not None:
        query = query.where(entries.c.dataset == dataset)
    for after in range(0, last, PAGE_ENTRIES):
        yield from _fetch(
            database, query, project=project, after=after, until=min(after + PAGE_ENTRIES, last)
        )


def dataset_projects(database: Database, dataset: str) -> list[str]:
    query = select(entries.c.project).where(entries.c.dataset == dataset).distinct()
    return sorted(row.project for row in _fetch(database, query))


def read_series(database: Database, project: str, digests: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """A chain.entries.SeriesReader, once `database` and `project` are bound."""
    for digest, data in series_in_order(database, project, dict.fromkeys(digests)):
        if data is None:
            raise BrokenChain(f"The series {digest} is missing from the database. Restore a backup.")
        yield digest, data


def series_in_order(
    database: Database, project: str, digests: Iterable[str]
) -> Iterator[tuple[str, bytes | None]]:
    """None stands for a series that is missing."""
    wanted = [address(project, digest) for digest in digests]
    chosen = database.dialect.is_in(series.c.address, "addresses")
    sizes = select(series.c.address, func.length(series.c.data)).where(chosen)
    for start in range(0, len(wanted), PAGE_SERIES):
        page = wanted[start : start + PAGE_SERIES]
        size = dict(map(tuple, _fetch(database, sizes, addresses=database.dialect.as_list(page))))
        step = max(1, PAGE_BYTES // max([1, *size.values()]))
        for first in range(0, len(page), step):
            with database.reading() as connection:
                found = dict(database.dialect.blobs(connection, keys := page[first : first + step]))
            yield from ((key.rpartition("/")[2], found.get(key)) for key in keys)
