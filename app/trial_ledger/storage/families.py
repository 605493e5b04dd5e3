"""The names of a project's families, from the index alone."""

from sqlalchemy import select

from trial_ledger.storage.database import Database
from trial_ledger.storage.tables import entries


def family_names(database: Database, project: str, most: int) -> list[str]:
    family = entries.c.family
    query = select(family).distinct().where(entries.c.project == project, family.is_not(None))
    with database.reading() as connection:
        return list(connection.scalars(query.order_by(family).limit(most)))
