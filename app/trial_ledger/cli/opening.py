"""Opens a project for a command that only reads it."""

from trial_ledger import settings
from trial_ledger.client.destination import resolve
from trial_ledger.client.ledger import Ledger
from trial_ledger.client.spool import Spool
from trial_ledger.errors import NotFound


def for_reading(project: str, url: str | None) -> Ledger:
    """A Ledger makes its SQLite file, which after a typo would be a stray one."""
    where = resolve(url)
    if where.file and not where.file.exists() and not Spool(settings.home(), where.name, project).segments():
        raise NotFound(
            f"There is no project {project!r}: {where.file} does not exist. Name its ledger with --url, "
            "or log a trial to create it."
        )
    return Ledger(project, url=url)
