"""The result of `trial-ledger verify`, for a terminal."""

from trial_ledger.render.terminal import wrapped
from trial_ledger.render.words import counted, harmless, short
from trial_ledger.schemas.audit import Verification

LISTED_FAMILIES = 8


def verification_text(found: Verification, pinned: bool, with_report: bool) -> str:
    if not found.ok:
        return f"FAILED. {harmless(found.problem or '')}"
    rows = {"Trials": _trials(found), "Families": _families(found)}
    if head := found.head:
        rows["Checked"] = (
            f"{counted(found.entries, 'entry', 'entries')}, {counted(found.series, 'series', 'series')}, "
            f"{counted(found.receipts, 'receipt')}"
        )
        rows["Head"] = f"{head.seq}:{head.hash}"
        rows["Signed"] = f"{harmless(head.signed_at)[:19].replace('T', ' ')} UTC"
    rows["Key"] = f"{found.public_key} ({'pinned' if pinned else 'not pinned'})"
    if with_report:
        rows["Report"] = "signed, and the entries give the same figures"
    subject = "export" if found.head else "report"
    lines = [
        f"OK. The {subject} of {short(found.project or '')} is intact: {counted(found.trials, 'trial')}.",
        "",
    ]
    lines += [f"  {label:9} {text}" for label, text in rows.items()]
    for note in found.notes:
        lines += ["", *wrapped(harmless(note))]
    return "\n".join(lines)


def _trials(found: Verification) -> str:
    return (
        f"{found.trials - found.declared:,} logged, {found.declared:,} declared; "
        f"{counted(found.repeats, 're-run')} not counted"
    )


def _families(found: Verification) -> str:
    largest = sorted(found.families.items(), key=lambda family: -family[1])
    shown = [f"{short(name)} {trials:,}" for name, trials in largest[:LISTED_FAMILIES]]
    more = len(largest) - len(shown)
    return ", ".join([*shown, f"and {more:,} more"] if more else shown) or "none"
