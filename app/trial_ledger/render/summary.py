"""The report's first screen, worded once for the terminal, the page and the notebook."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from trial_ledger.render import words
from trial_ledger.schemas.figures import NamedTrial
from trial_ledger.schemas.report import SHARPE_CONVENTION, FamilyReport, Report
from trial_ledger.schemas.verdict import Outcome

if TYPE_CHECKING:
    from trial_ledger.schemas.listing import Trial

Tone = Literal["good", "caution", "bad", "neutral"]
OUTCOMES: dict[Outcome, tuple[str, Tone]] = {
    "beats_luck": ("Beats luck", "good"),
    "within_luck": ("Within luck", "bad"),
    "cannot_tell": ("Cannot tell", "neutral"),
}
NO_BENCHMARK = "None. Returns are compared with zero, so a rising market can pass for skill."
UNCHECKED = {
    "reported": " These came with no returns, so they are taken as reported.",
    "mixed": " Some came with no returns, so they are taken as reported.",
}


class Row(NamedTuple):
    label: str
    value: str
    note: str = ""


class Gauge(NamedTuple):
    """What there is, against a limit. `fits` is None if either is unknown."""

    row: Row
    held: float | None
    limit: float | None
    fits: bool | None


@dataclass(frozen=True)
class Summary:
    title: str
    scope: str
    headline: str
    tone: Tone
    sentence: str
    cautions: list[str]
    sharpes: list[Row]
    gauges: list[Gauge]
    facts: list[Row]
    next_step: str


def in_focus(report: Report | FamilyReport, family: str | None = None) -> FamilyReport:
    """The figures that lead the report: those of `family` if one was asked for, else of all trials."""
    if isinstance(report, FamilyReport):
        return report
    if family is None and report.options:
        family = report.options.family
    return next((each for each in report.families if each.family == family), report.overall)


def judged_word(family: FamilyReport) -> str:
    return "Candidate" if family.candidate else "Best"


def judged_sharpe(family: FamilyReport) -> str:
    """For a table of families, beside a verdict that may not be the best trial's."""
    if family.candidate and family.candidate.rank > 1:
        return f"candidate {words.sharpe(family.candidate.sharpe)}"
    return words.sharpe(family.best.sharpe if family.best else None)


def outcome_of(report: Report | FamilyReport, family: FamilyReport) -> tuple[str, Tone]:
    """The verdict in a few words. Beside any caution it is never an all-clear."""
    if family.verdict.outcome == "beats_luck" and any(_cautions(report, family)):
        return "Beats luck, with cautions", "caution"
    return OUTCOMES[family.verdict.outcome]


def trial_name(trial: NamedTrial | Trial) -> str:
    return words.short(trial.name or words.params(trial.params) or trial.id)


def summarise(report: Report | FamilyReport, family: str | None = None) -> Summary:
    focus = in_focus(report, family)
    cautions = [words.harmless(each) for each in _cautions(report, focus)]
    headline, tone = outcome_of(report, focus)
    pooled = isinstance(report, Report) and focus is report.overall and len(report.families) > 1
    return Summary(
        title=words.short(report.project if isinstance(report, Report) else focus.family, 120),
        scope=_scope(report, focus),
        headline=headline,
        tone=tone,
        sentence=words.harmless(focus.verdict.summary),
        cautions=cautions,
        sharpes=_sharpes(focus, pooled),
        gauges=[_years(focus), _trials(focus)],
        facts=_facts(focus),
        next_step=words.harmless(focus.verdict.next_step),
    )


def _scope(report: Report | FamilyReport, focus: FamilyReport) -> str:
    trials = words.counted(focus.trials, "trial")
    if isinstance(report, FamilyReport):
        return trials
    if focus is not report.overall:
        return f"Family {words.short(focus.family)}: {trials} of the project's {report.trials:,}"
    if len(report.families) > 1:
        return f"{trials} in {len(report.families):,} families"
    return trials


def _wider_cautions(report: Report, focus: FamilyReport) -> Iterator[str]:
    """Against a pass that leaves out trials which ran elsewhere."""
    trial, judged = focus.candidate or focus.best, report.overall.candidate or report.overall.best
    bar = report.verdict.luck_sharpe
    if report.verdict.outcome != "beats_luck":
        yield f"The project as a whole does not pass. {report.verdict.summary}"
    elif trial and judged and bar and trial.id != judged.id and trial.sharpe < bar:
        yield f"It passes alone, but not the bar of {words.sharpe(bar)} that all the project's trials set."
    for dataset in report.datasets:
        if elsewhere := dataset.all_trials - dataset.trials:
            yield (
                f"Other projects ran {words.counted(elsewhere, 'trial')} on dataset "
                f"{words.short(dataset.label)}, which this verdict does not count. The dataset's report does."
            )
            break


def _cautions(report: Report | FamilyReport, focus: FamilyReport) -> Iterator[str]:
    if isinstance(report, Report) and focus.verdict.outcome == "beats_luck":
        yield from _wider_cautions(report, focus)
    if broken := [f"“{rule.title}”" for rule in focus.rules if rule.status == "broken"]:
        yield f"Breaks {len(broken)} of the six rules: {', '.join(broken)}."
    if focus.holdout and focus.holdout.sharpe is not None and focus.holdout.sharpe <= 0:
        judged, tested = focus.candidate or focus.best, focus.holdout.trial or ""
        own = judged and judged.id == tested
        whose = "its Sharpe" if own else f"the Sharpe of trial {words.short(tested)}"
        yield f"In the holdout {whose} was {words.sharpe(focus.holdout.sharpe)}."
    if any(selection.outcome == "below" for selection in focus.selections):
        yield "A selected trial's live returns fell below what was predicted."
    yield from focus.warnings


def typical_luck(family: FamilyReport) -> float | None:
    """The best Sharpe that luck gives: by the verdict's own test where there was one."""
    median = family.verdict.luck_median_sharpe
    return family.expected_max_sharpe if median is None else median


def _sharpes(focus: FamilyReport, pooled: bool) -> list[Row]:
    trial, verdict, winner = focus.candidate or focus.best, focus.verdict, focus.winner
    label = "Candidate's Sharpe" if focus.candidate else "Best Sharpe"
    judged, luck = words.counted(verdict.trials_judged, "trial"), typical_luck(focus)
    if verdict.luck_median_sharpe is not None and verdict.luck_sharpe is not None:
        bar = words.sharpe(verdict.luck_sharpe)
        luck_note = f"Typical best of {judged} with no skill. The bar to beat is {bar}."
    else:
        luck_note = (
            "Not known." if luck is None else "Expected best of as many independent, worthless trials."
        )
    return [
        Row(
            label,
            words.sharpe(trial.sharpe),
            trial_name(trial) + (f", in family {words.short(trial.family, 40)}" if pooled else ""),
        )
        if trial
        else Row(label, words.MISSING, "No trial can be the best."),
        Row("Luck gives", words.sharpe(luck), luck_note),
        Row(
            "Sharpe to expect",
            words.sharpe(winner.estimate),
            f"95% interval {words.interval(winner.low, winner.high)}, selection allowed for.",
        )
        if winner
        else Row("Sharpe to expect", words.MISSING, _no_winner(focus)),
    ]


def _no_winner(focus: FamilyReport) -> str:
    """Its reason, unless the verdict and the next step give it on the same screen."""
    cause, said = reason(focus, "winner"), f"{focus.verdict.summary} {focus.verdict.next_step}"
    return "Not known without a verdict." if cause == said else cause


def _years(focus: FamilyReport) -> Gauge:
    held, needed = focus.years, focus.min_backtest_years
    if held is None:
        return Gauge(Row("Years of history", words.MISSING, reason(focus, "years")), None, needed, None)
    if needed is None:
        row = Row("Years of history", f"{words.amount(held)} held", reason(focus, "min_backtest_years"))
        return Gauge(row, held, None, None)
    enough = "Enough" if held >= needed else "Too few"
    note = f"{enough} to keep luck's expected best below a Sharpe of {focus.target_sharpe:g}."
    if focus.trials == 1:
        note = "One trial involves no selection, so this sets no minimum. Go by the bar."
    row = Row("Years of history", f"{words.amount(held)} held, {words.amount(needed)} needed", note)
    return Gauge(row, held, needed, held >= needed)


def _trials(focus: FamilyReport) -> Gauge:
    used, allowed = focus.trials, focus.max_trials
    if allowed is None:
        return Gauge(Row("Trials", f"{used:,} used", reason(focus, "max_trials")), used, None, None)
    note = (
        f"{'Within what' if used <= allowed else 'More than'} these years allow, if trials are independent."
    )
    row = Row("Trials", f"{used:,} used, {words.count(allowed)} allowed", note)
    return Gauge(row, used, allowed, used <= allowed)


def _facts(focus: FamilyReport) -> list[Row]:
    statuses = ", ".join(f"{number:,} {status}" for status, number in focus.statuses.items() if number)
    if focus.repeats:
        statuses += f"; {words.counted(focus.repeats, 're-run')} not counted"
    rules = Counter(rule.status for rule in focus.rules)
    checklist = f"{rules['met']} met, {rules['broken']} broken, {rules['unknown']} unknown"
    return [
        Row("By status", statuses or "No trials"),
        *([Row("Six rules", checklist)] if rules else []),
        Row("Benchmark", words.short(focus.benchmark, 160) if focus.benchmark else NO_BENCHMARK),
        Row("Convention", SHARPE_CONVENTION + UNCHECKED.get(focus.sharpe_source or "", "")),
    ]


def reason(focus: FamilyReport, field: str) -> str:
    """Why a figure is null, and the remedy."""
    return words.harmless(focus.unavailable.get(field, ""))
