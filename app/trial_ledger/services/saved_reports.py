"""Checks a saved report: its signature, and that an export gives the same figures."""

from itertools import islice

import orjson

from trial_ledger.chain.signing import REPORT, Document
from trial_ledger.chain.verifier import Fault
from trial_ledger.errors import InvalidInput, NotFound
from trial_ledger.schemas.audit import Verification
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.report import Head, Report, ReportOptions
from trial_ledger.services.archive import Archive
from trial_ledger.services.inspection import Claim
from trial_ledger.services.offline import UNPINNED, Expected, require_signature, verify_export
from trial_ledger.services.remeasuring import agree

LARGEST_REPORT = 256 * 2**20
NO_EXPORT = (
    "Only the signature was checked. To recount the trials: trial-ledger verify EXPORT --report REPORT"
)


def read_report(archive: Archive) -> Document | None:
    """None if the file is not a report as JSON."""
    try:
        document = orjson.loads(archive.text()) if archive.size <= LARGEST_REPORT else None
    except ValueError:
        return None
    return document if isinstance(document, dict) and document.keys() & {"verdict", "families"} else None


def verify_report(document: Document, key: str | None) -> Verification:
    """The report alone. Its counts are then its signer's word."""
    try:
        signer = require_signature(REPORT, document, key, "report")
    except Fault as fault:
        return Verification(ok=False, problem=str(fault))
    report = parse(Report, document)
    return Verification(
        ok=True,
        project=report.project,
        trials=report.trials,
        declared=report.overall.statuses.get("declared", 0),
        repeats=report.overall.repeats,
        families={family.family: family.trials for family in report.families},
        public_key=signer,
        notes=[NO_EXPORT] if key else [UNPINNED, NO_EXPORT],
    )


def verify_with_report(archive: Archive, expected: Expected, document: Document) -> Verification:
    """The export, the report's signature, and that the export's entries give the report's figures."""
    if not (alone := verify_report(document, expected.key)).ok:
        return alone
    saved = parse(Report, document)
    if saved.head is None:
        raise InvalidInput(
            "A dataset's report covers several chains, so no export gives it. Verify it alone."
        )
    head = Claim(saved.head.seq, saved.head.hash)
    found = verify_export(archive, expected._replace(report_head=head))
    if not found.ok or not found.project:
        return found
    try:
        fresh = recompute(archive, found.project, saved.head, saved.options or ReportOptions())
        difference = _difference(_of_the_chain(saved), _of_the_chain(fresh), "report")
    except (NotFound, InvalidInput) as error:
        difference = str(error).rstrip(".")
    if difference:
        problem = (
            f"The report does not follow from the export: {difference}. If another version of trial-ledger "
            "made it, check it with that version."
        )
        return found.model_copy(update={"ok": False, "problem": problem, "head": None, "notes": []})
    if saved.head.seq < found.entries:
        found.notes.append(
            f"The report is older than the export: it covers {saved.trials:,} of the {found.trials:,} "
            f"trials, up to entry {saved.head.seq:,}. Add --recompute for the present one."
        )
    return found


def recompute(archive: Archive, project: str, head: Head, options: ReportOptions) -> Report:
    """The report on the entries up to `head` of an export that has been verified."""
    from trial_ledger.reporting.report import build_report

    entries = islice(archive.entries("Computing the report"), head.seq)
    report = build_report(project, entries, archive.read_series, options, head=head)
    archive.require_unchanged()
    return report


def _of_the_chain(report: Report) -> Document:
    """Without what it says of other projects, which an export does not hold."""
    from trial_ledger.reporting.rules.record import chain_only

    return chain_only(report).model_dump(mode="json", exclude={"signature", "options"})


def _difference(stated: object, found: object, path: str) -> str | None:
    if isinstance(stated, dict) and isinstance(found, dict) and stated.keys() == found.keys():
        parts = [(stated[key], found[key], f"{path}.{key}") for key in stated]
    elif isinstance(stated, list) and isinstance(found, list) and len(stated) == len(found):
        parts = [(each, found[index], f"{path}[{index}]") for index, each in enumerate(stated)]
    else:
        return (
            None if agree(stated, found) else f"{path} is {stated!r:.80}, and the entries give {found!r:.80}"
        )
    return next(filter(None, (_difference(*part) for part in parts)), None)
