"""Checks a project where it is stored."""

from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial

from trial_ledger import limits
from trial_ledger.chain import identity
from trial_ledger.chain.lines import Link
from trial_ledger.chain.verifier import Fault
from trial_ledger.schemas.audit import Verification
from trial_ledger.services.export import signed_head, walk
from trial_ledger.services.inspection import Inspection, claims_of
from trial_ledger.services.ledger import Services
from trial_ledger.services.places import Places
from trial_ledger.storage import reader
from trial_ledger.storage.rows import row_of
from trial_ledger.storage.tables import entries

COLUMNS = tuple(entries.columns.keys())
BODY, HASH = COLUMNS.index("body"), COLUMNS.index("hash")
LARGE_FROM_ENTRIES = 5_000
NO_RECEIPT = "No receipt was given. Only one that is kept elsewhere shows a cut tail or a chain written anew."

# A check holds a little for every entry, so only a few large ones run at once.
_large_checks = Places(limits.CONCURRENT_CHECKS, "large checks are running already")


def verify(services: Services, project: str, receipts: Iterable[str] = ()) -> Verification:
    """`receipts` are written SEQ:HASH. A change is a result, with `ok` false, and not an error."""
    database, claims = services.database, claims_of(receipts)
    head = signed_head(services, project)
    read_series = partial(reader.read_series, database, project)
    inspection = Inspection(project, read_series, [claim.seq for claim in claims])
    rows = reader.count(database, project, head["seq"])
    try:
        with _large_checks.taken() if rows >= LARGE_FROM_ENTRIES else nullcontext():
            for series, row in walk(database, project, min(head["seq"], rows), *COLUMNS):
                for each in series:
                    inspection.add_series(each)
                _check_row(inspection, tuple(row))
            inspection.close(head)
        if rows != head["seq"]:
            raise Fault("An entry was added outside the chain, at a position below 1.")
        for claim in claims:
            inspection.confirm(claim)
    except Fault as fault:
        return inspection.failed(fault)
    return inspection.passed(head, [] if claims else [NO_RECEIPT])


def _check_row(inspection: Inspection, row: tuple[object, ...]) -> None:
    """Listings and the counting of re-runs read the columns, so those must say what the text says."""
    link = Link(str(row[BODY]), str(row[HASH]))
    entry = inspection.add(link)
    backtest = inspection.chain.backtest
    expected = row_of(entry, *link, identity.fingerprint(backtest) if backtest else None)
    if row != expected:
        column = next(name for name, held, due in zip(COLUMNS, row, expected, strict=True) if held != due)
        raise Fault(
            f"Entry {entry['seq']} was edited: its column {column!r} differs from its text.", entry["seq"]
        )
