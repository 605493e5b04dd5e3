"""Counts the trials on a dataset, by its index."""

from collections import Counter
from collections.abc import Iterator

from sqlalchemy import and_, func, select

from trial_ledger.chain.entries import decode
from trial_ledger.storage.database import Database
from trial_ledger.storage.tables import IS_RECORD, IS_TRIAL, entries

_COUNTS = and_(IS_TRIAL, entries.c.repeat_of.is_(None))


def newest(database: Database, dataset: str) -> dict[str, int]:
    """For each project with an entry on the dataset, the seq of its last one."""

    def hops() -> Iterator[tuple[str, int]]:
        # One step down the index for each project: GROUP BY would read every entry.
        query = last = (
            select(entries.c.project, entries.c.seq)
            .where(entries.c.dataset == dataset)
            .order_by(entries.c.project.desc(), entries.c.seq.desc())
            .limit(1)
        )
        while row := connection.execute(query).first():
            yield row.project, row.seq
            query = last.where(entries.c.project < row.project)

    with database.reading() as connection:
        return dict(hops())


def count(database: Database, dataset: str, project: str, after: int, until: int) -> int:
    """Trials that count among a project's entries on the dataset, with after < seq <= until."""
    column = entries.c
    among = (column.dataset == dataset, column.project == project, column.seq > after, column.seq <= until)
    with database.reading() as connection:
        logged = connection.execute(select(func.count()).where(*among, _COUNTS)).scalar_one()
        declarations = select(column.body, column.dataset, column.seq).where(
            column.project == project, IS_RECORD, column.kind == "declaration"
        )
        # Sifted here, which keeps the database on the small index of records.
        declared: int = sum(
            decode(body)["count"]
            for body, label, seq in connection.execute(declarations)
            if label == dataset and after < seq <= until
        )
    return logged + declared


def unlabelled(database: Database, project: str, until: int) -> Counter[str]:
    """For each family, the trials that count and name no dataset, up to a seq."""
    column = entries.c
    among = (column.project == project, column.dataset.is_(None), column.seq <= until)
    logged = select(column.family, func.count()).where(*among, _COUNTS).group_by(column.family)
    declared = select(column.family, column.body).where(*among, IS_RECORD, column.kind == "declaration")
    with database.reading() as connection:
        counts = Counter({row[0]: row[1] for row in connection.execute(logged)})
        for family, body in connection.execute(declared):
            counts[family] += decode(body)["count"]
    return counts
