"""The report for a terminal."""

from collections.abc import Iterator

from trial_ledger.render import terminal, words
from trial_ledger.render.figures import groups, ranked_families
from trial_ledger.render.summary import OUTCOMES, Summary, in_focus, summarise
from trial_ledger.schemas.report import LEDGER_NOTE, FamilyReport, Report

LISTED_FAMILIES = 25


def report_text(report: Report | FamilyReport, family: str | None = None) -> str:
    """The whole report, led by `family` if one was asked for. It holds no escape sequence and no markup."""
    sections = [[*_first_screen(summarise(report, family))], [*_figures(in_focus(report, family))]]
    if isinstance(report, Report):
        sections += [[*_families(report)], [*_proof(report)]]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _first_screen(summary: Summary) -> Iterator[str]:
    yield from terminal.wrapped(f"{summary.title}: {summary.scope}", "")
    yield ""
    yield summary.headline.upper()
    yield from terminal.wrapped(summary.sentence)
    for caution in summary.cautions:
        yield from terminal.wrapped(caution, f"{terminal.INDENT}! ")
    yield ""
    rows = [*summary.sharpes, *(gauge.row for gauge in summary.gauges), *summary.facts]
    size = max(len(row.label) for row in rows)
    yield from terminal.labelled(rows, size, max(len(row.value) for row in summary.sharpes))
    yield ""
    yield from terminal.labelled([("What to do next", summary.next_step, "")], size, 0)


def _figures(family: FamilyReport) -> Iterator[str]:
    found = groups(family)
    rows = [row for group in found for row in group.rows]
    sizes = max(len(row.label) for row in rows), max(len(row.value) for row in rows)
    for index, group in enumerate(found):
        yield f"\n{group.title}" if index else group.title
        yield from terminal.labelled(group.rows, *sizes)


def _families(report: Report) -> Iterator[str]:
    if len(report.families) < 2:
        return
    rows = [
        [
            words.short(family.family, 36),
            f"{family.trials:,}",
            words.sharpe(family.best and family.best.sharpe),
            words.sharpe(family.winner and family.winner.estimate),
            words.p_value(family.verdict.p_value),
            OUTCOMES[family.verdict.outcome][0],
        ]
        for family in ranked_families(report)[:LISTED_FAMILIES]
    ]
    yield "Families, each judged alone"
    header = ["Family", "Trials", "Best", "Expect", "p-value", "Verdict"]
    yield from terminal.table([header, *rows], right=range(1, 5))
    if left := len(report.families) - len(rows):
        yield f"{terminal.INDENT}And {left:,} more, less convincing. The JSON report has them all."


def _proof(report: Report) -> Iterator[str]:
    if report.head:
        yield f"Chain head: entry {report.head.seq:,}, {report.head.hash}"
        yield LEDGER_NOTE
