"""The report for a terminal."""

from collections.abc import Iterator

from trial_ledger.render import terminal, words
from trial_ledger.render.figures import (
    groups,
    provenance,
    ranked_families,
    rule_evidence,
    selection_title,
    shown_selections,
)
from trial_ledger.render.summary import Summary, in_focus, judged_sharpe, outcome_of, summarise
from trial_ledger.schemas.report import FamilyReport, Report

LISTED_FAMILIES = 25


def report_text(report: Report | FamilyReport) -> str:
    """The whole report, with no escape sequence and no markup."""
    focus, summary = in_focus(report), summarise(report)
    sections = [
        _first_screen(summary),
        _rules(focus),
        _out_of_sample(focus),
        _figures(focus),
    ]
    if isinstance(report, Report):
        sections += [_families(report), _proof(report)]
    # By the end, the first screen has scrolled out of sight.
    sections.append(_verdict(summary))
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _verdict(summary: Summary) -> Iterator[str]:
    yield summary.headline.upper()
    yield from terminal.wrapped(summary.sentence)
    for caution in summary.cautions:
        yield from terminal.wrapped(caution, f"{terminal.INDENT}! ")


def _first_screen(summary: Summary) -> Iterator[str]:
    yield from terminal.wrapped(f"{summary.title}: {summary.scope}", "")
    yield ""
    yield from _verdict(summary)
    yield ""
    rows = [*summary.sharpes, *(gauge.row for gauge in summary.gauges), *summary.facts]
    size = max(len(row.label) for row in rows)
    yield from terminal.labelled(rows, size, max(len(row.value) for row in summary.sharpes))
    yield ""
    yield from terminal.labelled([("What to do next", summary.next_step, "")], size, 0)


def _rules(family: FamilyReport) -> Iterator[str]:
    if family.rules:
        yield "Six rules of sound backtesting"
    for rule in family.rules:
        lead = terminal.INDENT + terminal.padded(rule.status.upper(), len("UNKNOWN")) + terminal.INDENT
        yield f"{lead}{rule.number}. {rule.title}"
        advice = "" if rule.status == "met" else rule.advice
        yield from terminal.wrapped(f"{rule_evidence(rule)} {words.harmless(advice)}", " " * len(lead))


def _out_of_sample(family: FamilyReport) -> Iterator[str]:
    rows = [("Holdout", family.holdout.summary)] if family.holdout else []
    for each in shown_selections(family):
        rows.append(("Live", " ".join([f"{selection_title(each)}.", each.summary, *each.warnings])))
    if rows:
        yield "Out of sample"
        yield from terminal.labelled([(label, words.harmless(text), "") for label, text in rows], 7, 0)


def _figures(family: FamilyReport) -> Iterator[str]:
    found = groups(family)
    rows = [row for group in found for row in group.rows]
    sizes = max(len(row.label) for row in rows), max(len(row.value) for row in rows)
    for index, group in enumerate(found):
        yield f"\n{group.title}" if index else group.title
        if group.note:
            yield from terminal.wrapped(group.note)
        yield from terminal.labelled(group.rows, *sizes)


def _families(report: Report) -> Iterator[str]:
    if len(report.families) < 2:
        return
    rows = [
        [
            words.short(family.family, 36),
            f"{family.trials:,}",
            judged_sharpe(family),
            words.sharpe(family.winner.estimate if family.winner else None),
            words.p_value(family.verdict.p_value),
            outcome_of(report, family)[0],
        ]
        for family in ranked_families(report)[:LISTED_FAMILIES]
    ]
    yield "Families, each judged alone"
    header = ["Family", "Trials", "Best", "Expect", "p-value", "Verdict"]
    yield from terminal.table([header, *rows], right=range(1, 5))
    if left := len(report.families) - len(rows):
        yield f"{terminal.INDENT}And {left:,} more, less convincing. The JSON report has them all."


def _proof(report: Report) -> Iterator[str]:
    yield "Provenance"
    yield from terminal.labelled(
        [(row.label, f"{row.note} {row.value}", "") for row in provenance(report)], len("Chain head"), 0
    )
    yield terminal.INDENT + report.note
