"""Filtered, sorted pages of a project's trials."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, or_, select

from trial_ledger.schemas.listing import TrialQuery
from trial_ledger.storage.database import Database
from trial_ledger.storage.rows import TAG_MARK, Stored, stored
from trial_ledger.storage.tables import IS_TRIAL, address, entries

Position = tuple[float | None, int]
"""The Sharpe ratio and the seq of the last trial on the page before."""


@dataclass
class Amended:
    """Ids of the trials whose status or family a later entry changed."""

    withdrawn: set[str] = field(default_factory=set)
    families: dict[str, str] = field(default_factory=dict)


def page(
    database: Database, project: str, query: TrialQuery, amended: Amended, after: Position | None, size: int
) -> list[Stored]:
    conditions, lists = _filters(database, project, query, amended)
    trials = select(entries.c.body, entries.c.hash).where(entries.c.project == project, IS_TRIAL, *conditions)
    found: list[Stored] = []
    with database.reading() as connection:
        for where, order in _stretches(query.sort, after):
            if len(found) < size:
                stretch = trials.where(*where).order_by(*order).limit(size - len(found))
                found += stored(connection.execute(stretch, lists))
    return found


def _stretches(sort: str, after: Position | None) -> list[tuple[list[Any], list[Any]]]:
    """Conditions and order of each run of the index that the page may draw on."""
    sharpe, seq = entries.c.sharpe, entries.c.seq
    last_sharpe, last_seq = after or (None, 0)
    if sort == "seq":
        return [([seq > last_seq], [seq])]
    if sort == "-seq":
        return [([seq < last_seq] if after else [], [seq.desc()])]
    # Trials without a Sharpe come last both ways, whatever the database does with NULL.
    if after and last_sharpe is None:
        return [([sharpe.is_(None), seq > last_seq], [seq])]
    ranked: list[Any] = [sharpe.is_not(None)]
    if after and sort == "-sharpe":
        ranked += [sharpe <= last_sharpe, or_(sharpe < last_sharpe, seq > last_seq)]
    elif after:
        ranked += [sharpe >= last_sharpe, or_(sharpe > last_sharpe, seq < last_seq)]
    order = [sharpe.desc(), seq] if sort == "-sharpe" else [sharpe, seq.desc()]
    return [(ranked, order), ([sharpe.is_(None)], [seq])]


def _filters(
    database: Database, project: str, query: TrialQuery, amended: Amended
) -> tuple[list[ColumnElement[bool]], dict[str, object]]:
    dialect, column = database.dialect, entries.c
    lists: dict[str, object] = {}

    def among(name: str, ids: set[str]) -> ColumnElement[bool]:
        lists[name] = dialect.as_list([address(project, id) for id in ids])
        return dialect.is_in(column.address, name)

    labels = {"dataset": query.dataset, "universe": query.universe}
    conditions = [column[name] == value for name, value in labels.items() if value is not None]
    if query.family is not None:
        joined = {id for id, family in amended.families.items() if family == query.family}
        logged = column.family == query.family
        conditions.append(or_(logged, among("joined", joined)) if joined else logged)
    if query.status == "withdrawn":
        conditions.append(among("withdrawn", amended.withdrawn))
    elif query.status is not None:
        conditions += [column.status == query.status, ~among("withdrawn", amended.withdrawn)]
    if query.tag is not None:
        conditions.append(dialect.contains(column.tags, f"{TAG_MARK}{query.tag}{TAG_MARK}"))
    if query.min_sharpe is not None:
        conditions.append(column.sharpe >= query.min_sharpe)
    if query.max_sharpe is not None:
        conditions.append(column.sharpe <= query.max_sharpe)
    return conditions, lists
