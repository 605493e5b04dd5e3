"""Checks a saved report: its signature, and that an export gives the same figures."""

from itertools import islice

import orjson

from trial_ledger.chain.signing import REPORT, Document
from trial_ledger.chain.verifier import Fault
from trial_ledger.errors import NotFound
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.report import Head, Report, ReportOptions
from trial_ledger.services.archive import Archive
from trial_ledger.services.offline import pinned, require_signature
from trial_ledger.services.remeasuring import agree

LARGEST_REPORT = 256 * 2**20
# `datasets` counts trials in other projects, which an export does not hold.
NOT_RECOMPUTED = frozenset(("signature", "options", "datasets"))


def read_report(archive: Archive) -> Document | None:
    """None if the file is not a report as JSON."""
    try:
        document = orjson.loads(archive.text()) if archive.size <= LARGEST_REPORT else None
    except ValueError:
        return None
    return document if isinstance(document, dict) and document.keys() & {"verdict", "families"} else None


def check_report(document: Document, key: str | None) -> Report:
    """Raises Fault unless the report is as its ledger signed it."""
    require_signature(REPORT, document, pinned(key), "report")
    return parse(Report, document)


def recompute(archive: Archive, project: str, head: Head, options: ReportOptions) -> Report:
    """The report on the entries up to `head` of an export that has been verified."""
    from trial_ledger.reporting.report import build_report

    entries = islice(archive.entries("Computing the report"), head.seq)
    return build_report(project, entries, archive.read_series, options, head=head)


def check_against(archive: Archive, project: str, saved: Report, head: Head) -> Report:
    """Raises Fault unless the export gives the figures of the saved report. Returns them."""
    try:
        fresh = recompute(archive, project, head, saved.options or ReportOptions())
    except NotFound as error:
        raise Fault(f"The report does not follow from the export. {error}") from None
    stated, found = (report.model_dump(mode="json", exclude=set(NOT_RECOMPUTED)) for report in (saved, fresh))
    if difference := _difference(stated, found, "report"):
        raise Fault(
            f"The report does not follow from the export: {difference}. If another version of trial-ledger "
            "made it, check it with that version."
        )
    return fresh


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
