"""Checks an export with no server and no database."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from trial_ledger.chain import lines
from trial_ledger.chain.entries import decode
from trial_ledger.chain.lines import Header, Line, Link, Seal, Series
from trial_ledger.chain.shapes import is_time
from trial_ledger.chain.signing import HEAD, PUBLIC_KEY, Document, signed_by
from trial_ledger.chain.verifier import Fault, Gap
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.audit import Verification
from trial_ledger.schemas.trials import Receipt
from trial_ledger.services.archive import Archive
from trial_ledger.services.inspection import Claim, Inspection

UNPINNED = (
    "No key was pinned, so this shows that the file agrees with itself, not who made it: anyone can rewrite "
    "a ledger and sign it with a new key. Get the key from the ledger's keeper, and pass --key."
)
NO_RECEIPT = (
    "No receipt bears it out, so the key's holder could have dropped trials and signed again. "
    "Pass one that was kept elsewhere with --receipt."
)


class Expected(NamedTuple):
    """What is known of the chain from elsewhere."""

    key: str | None = None
    claims: Sequence[Claim] = ()
    held: Mapping[str, Sequence[Receipt]] = {}
    """This machine's receipts for a project of that name, by ledger. They may be of another chain."""
    report_head: Claim | None = None


def verify_export(archive: Archive, expected: Expected) -> Verification:
    key, claims, held, report_head = expected
    receipts = [receipt for of_ledger in held.values() for receipt in of_ledger]
    watched = [each.seq for each in (*claims, *receipts, report_head) if each]
    inspection = Inspection(project_of(archive) or "", archive.read_series, watched)
    times = dict.fromkeys((receipt.recorded_at for receipt in receipts), False)
    notes = [] if key else [UNPINNED]
    try:
        head = _follow(archive, inspection, times)
        require_signature(HEAD, head, key, "head")
        if head["project"] != inspection.chain.project:
            raise Fault("The signed head is that of another project.")
        inspection.close(head)
        if report_head:
            inspection.require(report_head, "the report")
        for claim in claims:
            inspection.confirm(claim)
        for ledger, of_ledger in held.items():
            notes += _weigh(inspection, head["signed_at"], ledger, of_ledger, times)
    except Fault as fault:
        return inspection.failed(fault)
    return inspection.passed(head, notes if inspection.confirmed else [*notes, NO_RECEIPT])


def project_of(archive: Archive) -> str | None:
    """None if the file does not start as an export does."""
    if not isinstance(header := archive.first_line(), Header):
        return None
    if header.version > lines.VERSION:
        raise InvalidInput(
            f"The export says that it has format {header.version}, and this version reads up to "
            f"{lines.VERSION}. Nothing was checked. Upgrade trial-ledger."
        )
    return header.project


def pinned(key: str | None) -> str | None:
    if key is not None and not PUBLIC_KEY.fullmatch(key := key.strip().lower()):
        raise InvalidInput(
            "key: Give the 64 hexadecimal digits that `trial-ledger key` prints for the ledger."
        )
    return key


def require_signature(purpose: str, document: Document, key: str | None, name: str) -> str:
    if document.get("signature") is None:
        raise Fault(f"The {name} has no signature: it was edited, or does not come straight from a ledger.")
    if (signer := signed_by(purpose, document)) is None:
        raise Fault(f"The {name} was edited: its signature does not fit it.")
    if key not in (None, signer):
        raise Fault(f"The {name} was signed with another key: {signer}, not {key}.")
    return signer


def _follow(archive: Archive, inspection: Inspection, times: dict[str, bool]) -> Document:
    """Inspects each line, marks the `times` at which entries were recorded, and gives the head."""
    rest = archive.lines("Checking")
    if not isinstance(next(rest, None), Header):
        raise Fault("The file does not start with an export's header: it was changed, or is not an export.")
    for number, line in enumerate(rest, start=2):
        if type(line) is Link:
            try:
                recorded_at = inspection.add(line)["recorded_at"]
            except Gap as gap:
                raise _removed_or_reordered(gap, rest) from None
            if recorded_at in times:
                times[recorded_at] = True
        elif type(line) is Series:
            inspection.add_series(line)
        elif type(line) is Seal:
            return _head(line, rest, number)
        else:
            seq, cut = inspection.chain.seq + 1, not any(True for _ in rest)
            cause = "The file was cut or edited in" if cut else "Something was edited or added in"
            raise Fault(f"{cause} line {number}, where entry {seq} or the signed head is due.", seq)
    seq = inspection.chain.seq
    raise Fault(f"The file was cut: it ends after entry {seq}, with no signed head.", seq + 1)


def _head(seal: Seal, rest: Iterator[Line | None], number: int) -> Document:
    if any(True for _ in rest):
        raise Fault(f"Line {number + 1} was added or reordered: it comes after the signed head.")
    match seal.head:
        case {"project": str(), "seq": int(seq), "hash": str(), "signed_at": str(time)} if (
            seq > 0 and is_time(time)
        ):
            return seal.head
    raise Fault("The head was edited: one of its fields is missing or malformed.")


def _removed_or_reordered(gap: Gap, rest: Iterator[Line | None]) -> Fault:
    for line in rest:
        try:
            if type(line) is Link and decode(line.text)["seq"] == gap.seq:
                return Fault(f"Entry {gap.seq} was reordered: it comes after later ones.", gap.seq)
        except ValueError, KeyError, TypeError:
            continue
    return gap


def _weigh(
    inspection: Inspection, signed_at: str, ledger: str, receipts: Sequence[Receipt], times: dict[str, bool]
) -> list[str]:
    """Confirms the receipts from one ledger that speak of this chain, and gives notes on the others.

    Names prove nothing, since two ledgers may each have a project of one name. The microsecond at which
    an entry was recorded does: it ties a receipt, and those after it, to this chain.
    """
    notes, tied = [], False
    for receipt in sorted(receipts, key=lambda receipt: receipt.recorded_at):
        known = times[receipt.recorded_at]
        tied = tied or known
        if known or (tied and receipt.recorded_at < signed_at):
            source = f"the receipt that this machine got from {ledger} on {receipt.recorded_at[:10]}"
            inspection.confirm(Claim(receipt.seq, receipt.hash), source)
        elif tied:
            notes.append(
                f"This is an older export: since it was signed, {ledger} has recorded entry {receipt.seq:,}, "
                f"with {receipt.project_trials:,} trials. Ask for a new one."
            )
        else:
            notes.append(
                f"This machine holds a receipt from {ledger} for a project of this name, and nothing ties "
                "it to this chain. If the export should cover it, pass "
                f"--receipt {receipt.seq}:{receipt.hash}"
            )
    return notes[-1:]
