"""The report of a project, or of a dataset, from its entries."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from trial_ledger.analysis.luck import min_backtest_length
from trial_ledger.analysis.threads import one_thread
from trial_ledger.chain.entries import Entry, SeriesReader
from trial_ledger.errors import InvalidInput, NotFound
from trial_ledger.reporting import comparisons
from trial_ledger.reporting.benchmarks import Benchmark
from trial_ledger.reporting.budgets import Share, with_budgets
from trial_ledger.reporting.evidence import Evidence, gather
from trial_ledger.reporting.family import Family, assemble
from trial_ledger.reporting.figures import CLASSICAL, KSource, Reasons, TrialFigures, sharpe_source
from trial_ledger.reporting.footings import MEASURING_REMEDY
from trial_ledger.reporting.nulls import nested_reasons
from trial_ledger.reporting.parameters import Landscape
from trial_ledger.reporting.plateau import plateau
from trial_ledger.reporting.plots import Plots, plot
from trial_ledger.reporting.rivals import RIVALS, largest_budget, rivals
from trial_ledger.reporting.rules.checklist import checklist
from trial_ledger.reporting.rules.context import Context
from trial_ledger.reporting.trials import codes, given
from trial_ledger.reporting.verdict import Contest, Judgement, judge
from trial_ledger.schemas.base import unknown_name
from trial_ledger.schemas.figures import OptimalSharpe
from trial_ledger.schemas.report import FamilyReport, Head, Report, ReportOptions
from trial_ledger.schemas.verdict import Verdict

PLOTTED_FAMILIES = 24
"""With more families than this, only the largest get plots. `?family=` gives any other its own."""


@dataclass(frozen=True)
class IllustratedReport:
    report: Report
    overall: Plots
    families: dict[str, Plots]  # by name, for at most PLOTTED_FAMILIES


def build_report(
    name: str,
    entries: Iterable[Entry],
    read_series: SeriesReader,
    options: ReportOptions,
    *,
    head: Head | None = None,
) -> Report:
    """A project's report, without the data of its plots."""
    return build_illustrated_report(name, entries, read_series, options, head=head, most_plotted=0).report


@one_thread()
def build_illustrated_report(
    name: str,
    entries: Iterable[Entry],
    read_series: SeriesReader,
    options: ReportOptions,
    *,
    head: Head | None = None,
    hidden: int = 0,
    shares: Mapping[str, Share] | None = None,
    most_plotted: int = PLOTTED_FAMILIES,
) -> IllustratedReport:
    """`entries` are a project's, or those of a dataset's projects, each in the order of its chain.

    `hidden` counts further trials on the dataset that the caller may not read. They raise the overall bar.
    `shares` has an item for each of the dataset's projects that the caller may read.
    """
    shares = shares or {}
    unlabelled = sum((share.unlabelled for share in shares.values()), Counter[str]())
    evidence = with_budgets(gather(entries, unlabelled), shares, hidden)
    if options.family is not None and options.family not in evidence.families:
        known = list(evidence.families)[:1000]
        raise NotFound(
            unknown_name("family", options.family, known)[:500] if known else "It has no trials yet."
        )
    candidate = None if options.candidate is None else evidence.find(options.candidate)
    benchmarks = {
        project: Benchmark.read(entry, read_series) for project, entry in evidence.benchmarks.items()
    }
    family = partial(assemble, evidence, benchmarks=benchmarks, read_series=read_series, candidate=candidate)
    context = Context(evidence, benchmarks, read_series, chained=head is not None)
    section = partial(_section, context=context, options=options)
    listed = list(evidence.families) if options.family is None else [options.family]
    largest = sorted(listed, key=lambda each: -len(evidence.families[each].members))
    plotted = set(largest[:most_plotted])

    # One family at a time, so that only one matrix of returns is ever held.
    sections = {each: section(family(each, name=each), plotted=each in plotted) for each in listed}
    if (
        len(evidence.families) == 1
        and not hidden
        and evidence.families[listed[0]].budget == evidence.overall.budget
    ):
        only, plots = sections[listed[0]]
        overall = only.model_copy(update={"family": name})
    else:
        overall, plots = section(family(None, name=name, hidden=hidden), plotted=most_plotted > 0)
    report = Report(
        project=name,
        trials=overall.trials,
        verdict=overall.verdict,
        families=[section for section, _ in sections.values()],
        overall=overall,
        head=head,
    )
    return IllustratedReport(report, plots, {each: sections[each][1] for each in listed if each in plotted})


def _section(
    family: Family, context: Context, options: ReportOptions, plotted: bool
) -> tuple[FamilyReport, Plots]:
    evidence, reasons, subject = context.evidence, Reasons(), family.subject
    outside, judgement = rivals(family, evidence), judge(_contest(family, evidence))
    landscape = None if subject is None else Landscape.around(family, subject)
    splits = reasons.attempt("pbo", lambda: comparisons.cross_validate(family))
    figures = _subject_figures(family, judgement, options, reasons)
    verdict = _verdict(family, judgement.verdict)
    if not family.count:
        reasons["min_backtest_years"] = "No trial counts yet. Log one."
    section = FamilyReport(
        **figures,
        **checklist(family, context, verdict, reasons),
        family=family.name,
        trials=family.count,
        statuses=family.statuses,
        repeats=family.tally.repeats,
        with_returns=len(family.contenders),
        verdict=verdict,
        sharpe_source=reasons.attempt("sharpe_source", lambda: sharpe_source(family)),
        benchmark=family.benchmark,
        warnings=family.warnings + ([RIVALS.format(outside)] if outside else []),
        target_sharpe=options.target_sharpe,
        min_backtest_years=min_backtest_length(family.count, options.target_sharpe) if family.count else None,
        optimal_sharpe=reasons.attempt(
            "optimal_sharpe", lambda: _optimum(family, evidence, judgement, options, reasons)
        ),
        markowitz=reasons.attempt("markowitz", lambda: comparisons.markowitz_figure(family)),
        pbo=comparisons.pbo_figure(*splits) if splits else None,
        confidence_set=reasons.attempt("confidence_set", lambda: comparisons.confidence_figure(family)),
        plateau=reasons.attempt("plateau", lambda: plateau(landscape)) if landscape else None,
        unavailable=reasons,
    )
    section.unavailable.update(nested_reasons(section))
    if not plotted:
        return section, Plots()
    return section, plot(family, options.target_sharpe, judgement.luck_sharpes, landscape, splits)


def _subject_figures(
    family: Family, judgement: Judgement, options: ReportOptions, reasons: Reasons
) -> dict[str, Any]:
    best = None if family.best is None else TrialFigures(family, family.best).measured("best", reasons)
    if (subject := family.subject) is None:
        missing = [*CLASSICAL, "winner", "plateau", *([] if best else ["best"])]
        missing += [] if family.candidate is None else ["candidate"]
        reasons.update(dict.fromkeys(missing, " ".join(_why_no_subject(family))))
        return dict.fromkeys([*CLASSICAL, "winner", "candidate"]) | {"best": best}
    figures = TrialFigures(family, subject)
    if judgement.winner_reason:
        reasons["winner"] = judgement.winner_reason
    return figures.classical(options.target_sharpe, reasons) | {
        "best": best,
        "candidate": None if family.candidate is None else figures.measured("candidate", reasons),
        "winner": judgement.winner,
    }


def _optimum(
    family: Family, evidence: Evidence, judgement: Judgement, options: ReportOptions, reasons: Reasons
) -> OptimalSharpe:
    """The search has one optimum, whichever trial is judged."""
    search = replace(family, candidate=None)
    if (best := search.best) is None:
        raise InvalidInput(" ".join(_why_no_subject(search)))
    figures = TrialFigures(search, best)
    if options.k is not None:
        return figures.optimal(options.k, "given", reasons)
    if family.subject != best:
        judgement = judge(_contest(search, evidence))
    k = judgement.k or float(family.count)
    source: KSource = "parameters" if k < family.count and family.trials.params[best] else "trials"
    return figures.optimal(k, "noise" if judgement.verdict.draws else source, reasons)


def _why_no_subject(family: Family) -> tuple[str, str]:
    if (candidate := family.candidate) is None:
        return "No trial can be the best: none is complete and still standing.", "Log a complete trial."
    if family.missed_benchmark:
        return f"The candidate could not be measured against {family.missed_benchmark}.", MEASURING_REMEDY
    status = "withdrawn" if family.trials.withdrawn[candidate] else family.trials.status[candidate]
    return f"The candidate can't be judged: its status is {status}.", "Choose a complete trial."


def _verdict(family: Family, verdict: Verdict) -> Verdict:
    """The verdict, unless it would speak of a trial or a benchmark that was not tested."""
    if family.candidate is not None and family.subject is None:
        summary, next_step = _why_no_subject(family)
    elif family.missed_benchmark and verdict.outcome == "beats_luck":
        summary = (
            f"The trial could not be measured against {family.missed_benchmark}: "
            f"it passes the test against {family.benchmark or 'zero'}, which a rising market can do for it."
        )
        next_step = MEASURING_REMEDY
    else:
        return verdict
    return verdict.model_copy(
        update={"outcome": "cannot_tell", "p_value": None, "summary": summary, "next_step": next_step}
    )


def _contest(family: Family, evidence: Evidence) -> Contest:
    trials, aligned = family.trials, family.aligned
    numbers, names = codes(trials.family)
    contest = Contest(
        sharpe=trials.sharpe,
        observations=trials.observations,
        periods_per_year=trials.periods_per_year,
        skew=trials.skew,
        kurtosis=trials.kurtosis,
        eligible=family.eligible,
        family=numbers,
        search=trials.search.tolist(),
        params=trials.params.tolist(),
        returns=aligned.matrix if aligned else None,
        column=aligned.column if aligned else np.full(len(trials), -1),
        subject=family.subject,
        declared=family.unlogged + rivals(family, evidence),
        budget=largest_budget(family, evidence),
        benchmark=family.benchmark,
        over_series=family.over_series,
        dated=given(trials.timestamps),
    )
    if family.tally is not evidence.overall or family.subject is None:
        return contest
    home, number = trials.family[family.subject], {name: place for place, name in enumerate(names)}
    elsewhere = {
        number.setdefault(name, len(number)): each.declared
        for name, each in evidence.families.items()
        if each.declared and name != home
    }
    own = evidence.families[home]
    may_spend = max((own.budget or 0) - len(own.members) - own.declared - own.unlabelled, 0)
    barred = max(contest.unspent_by_subjects_family - may_spend, 0)
    return replace(contest, declared_elsewhere=elsewhere, unspent_elsewhere=barred)
