"""Loads an export into a ledger that lacks the project, with the same hashes."""

from typing import Any

from trial_ledger.chain import identity
from trial_ledger.chain.entries import decode
from trial_ledger.chain.lines import Link, Series
from trial_ledger.errors import BrokenChain, Conflict
from trial_ledger.schemas.audit import Verification
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.trials import InProject
from trial_ledger.services.archive import Archive
from trial_ledger.services.offline import Expected, project_of, verify_export
from trial_ledger.storage import reader
from trial_ledger.storage.database import Database
from trial_ledger.storage.rows import row_of
from trial_ledger.storage.writer import Writer, writer

BATCH_BYTES = 4 * 2**20


def restore(database: Database, archive: Archive, key: str | None = None) -> Verification:
    """Stores the whole project in one transaction, once the whole file has verified, or else nothing."""
    project = project_of(archive)
    if project and reader.count(database, parse(InProject, {"project": project}).project, last=1):
        raise _taken(project)
    verification = verify_export(archive, Expected(key))
    if not verification.ok or not project:
        raise BrokenChain(f"{verification.problem} Nothing was restored. Export the project again.")
    with writer(database, project) as chain:
        if chain.end():
            raise _taken(project)
        _load(chain, archive)
        archive.require_unchanged()
    return verification


def _taken(project: str) -> Conflict:
    return Conflict(
        f"The ledger has a project {project!r} already, and nothing is overwritten. Restore into a "
        "database that lacks it."
    )


def _load(chain: Writer, archive: Archive) -> None:
    rows: list[tuple[Any, ...]] = []
    series: dict[str, bytes] = {}
    size = 0
    for line in archive.lines("Restoring"):
        if type(line) is Series:
            series[line.digest] = line.data
            size += len(line.data)
        elif type(line) is Link:
            entry = decode(line.text)
            backtest = None if "repeat_of" in entry else identity.backtest(chain.project, entry)
            rows.append(row_of(entry, *line, identity.fingerprint(backtest) if backtest else None))
            size += len(line.text)
        if size >= BATCH_BYTES:
            chain.append(rows, series)
            rows, series, size = [], {}, 0
    chain.append(rows, series)
