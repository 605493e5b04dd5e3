"""Every figure of a family as labelled rows, with the reason for each that is missing."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from trial_ledger.render import words
from trial_ledger.render.summary import Row, judged_word, reason, trial_name
from trial_ledger.render.words import amount, counted, interval, p_value, percent, sharpe
from trial_ledger.schemas import figures
from trial_ledger.schemas.report import FamilyReport, Report
from trial_ledger.schemas.rules import PlanKept, RuleCheck, Selection

LISTED_DATASETS = 10
LISTED_SELECTIONS = 10
FLATTERED = "These assume a list fixed in advance, and flatter an adaptive search. Go by the verdict."
SEARCHES = {
    "fixed": "The trials were chosen in advance.",
    "adaptive": "Earlier results steered later trials.",
    "unknown": "Judged as if earlier results had steered it.",
}
SOURCES = {
    "computed": "Computed from returns.",
    "reported": "As reported; not checked against returns.",
    "mixed": "Some trials' were computed from returns, others taken as reported.",
    None: "",
}
K_SOURCES = {
    "given": "As requested.",
    "noise": "Matched to the search's own noise.",
    "parameters": "One more than the parameters that varied.",
    "trials": "The number of trials.",
}


class Group(NamedTuple):
    title: str
    rows: list[Row]
    note: str = ""


def groups(family: FamilyReport) -> list[Group]:
    def rows(field: str, label: str, write: Callable[[Any], Iterator[Row]]) -> list[Row]:
        figure = getattr(family, field)
        return [Row(label, words.MISSING, reason(family, field))] if figure is None else [*write(figure)]

    def row(field: str, label: str, write: Callable[[Any], str], note: str) -> Row:
        figure = getattr(family, field)
        if figure is None:
            return Row(label, words.MISSING, reason(family, field))
        return Row(label, write(figure), note)

    judged, caveat = judged_word(family).lower(), FLATTERED if family.verdict.search == "adaptive" else ""
    return [
        Group(f"The {judged} trial", rows(judged, "Sharpe", lambda trial: _trial(trial, family))),
        Group("The test", [*_test(family)]),
        Group(
            "Deflation",
            [
                row("expected_max_sharpe", "Expected maximum", sharpe, "Best of as many worthless trials."),
                row("deflated_threshold", "Deflated threshold", sharpe, "The same, from the trials' spread."),
                row("deflated_sharpe", "Deflated Sharpe", percent, "Chance of a true Sharpe above that."),
                row("probabilistic_sharpe", "Probabilistic Sharpe", percent, "Above zero, were it alone."),
                row("min_track_record", "Minimum track record", _record, "For that chance to reach 95%."),
                row("min_backtest_years_at_best", "MinBTL at its own Sharpe", _years, "History needed."),
                *rows("haircuts", "Haircuts", _haircuts),
            ],
            caveat,
        ),
        Group(
            "Robustness",
            [
                *rows("pbo", "Overfitting (PBO)", _pbo),
                *rows("confidence_set", "As good as the best", _confidence_set),
                *rows("plateau", "Neighbours", _plateau),
            ],
            caveat,
        ),
        Group(
            "The optimum of the search",
            [*rows("optimal_sharpe", "True optimum", _optimal), *rows("markowitz", "Portfolio", _markowitz)],
        ),
    ]


def ranked_families(report: Report) -> list[FamilyReport]:
    """The most convincing first."""

    def place(family: FamilyReport) -> tuple[float, float]:
        p = family.verdict.p_value
        return 2.0 if p is None else p, -family.best.sharpe if family.best else float("inf")

    return sorted(report.families, key=place)


def rule_evidence(rule: RuleCheck) -> str:
    evidence = words.harmless(rule.evidence)
    if isinstance(rule.details, PlanKept):
        return f"{evidence} Its hypothesis: “{words.short(rule.details.hypothesis, 400)}”"
    return evidence


def shown_selections(family: FamilyReport) -> list[Selection]:
    """The newest first. Beyond those, any that fell short, so that later choices can't bury a failure."""
    newest = family.selections[::-1]
    failed = [each for each in newest[LISTED_SELECTIONS:] if each.outcome == "below"]
    return newest[:LISTED_SELECTIONS] + failed[:LISTED_SELECTIONS]


def selection_title(selection: Selection) -> str:
    return f"{words.short(selection.name or selection.trial)}, frozen {words.moment(selection.selected_at)}"


def provenance(report: Report) -> Iterator[Row]:
    """What ties the report to its ledger. A value is for a program to check, and its note says what it is."""
    for dataset in report.datasets[:LISTED_DATASETS]:
        others, elsewhere = (
            counted(dataset.projects - 1, "other project"),
            dataset.all_trials - dataset.trials,
        )
        rest = f"{elsewhere:,} in {others}" if elsewhere else "none in other projects"
        note = f"{words.short(dataset.label)}: {counted(dataset.trials, 'trial')} here, and {rest}."
        yield Row("Dataset", "", note)
    if left := report.datasets[LISTED_DATASETS:]:
        yield Row("Dataset", "", f"And {len(left):,} more, in the JSON report.")
    if report.head:
        yield Row("Chain head", report.head.hash, f"Entry {report.head.seq:,}:")
    if report.signature:
        yield Row("Public key", report.signature.public_key, "Ed25519:")
        yield Row("Signature", report.signature.value, "Of the JSON report:")
    else:
        yield Row("Signature", "", "None: these trials are in no ledger, so nothing vouches for their count.")


def _years(years: float) -> str:
    return f"{amount(years)} years"


def _record(record: figures.TrackRecord) -> str:
    return _years(record.years)


def _trial(trial: figures.MeasuredTrial, family: FamilyReport) -> Iterator[Row]:
    yield Row("Id", "", words.short(trial.id))
    if trial.name:
        yield Row("Name", "", words.short(trial.name, 120))
    if trial.family != family.family:
        yield Row("Family", "", words.short(trial.family))
    if trial.params:
        yield Row("Parameters", "", words.params(trial.params, 400))
    yield Row("Sharpe", sharpe(trial.sharpe), SOURCES[family.sharpe_source])
    if family.candidate and family.best:
        best = f"The best is {trial_name(family.best)}, at {sharpe(family.best.sharpe)}."
        yield Row("Rank", f"{trial.rank:,}", best)
    if trial.low is not None:
        yield Row("95% interval", interval(trial.low, trial.high), "Ignores selection, so it flatters.")
    if trial.serial_sharpe is not None:
        yield Row("Serial Sharpe", sharpe(trial.serial_sharpe), "Autocorrelation allowed for (Lo).")
    dates = f", {words.moment(trial.start)} to {words.moment(trial.end)}" if trial.start else ""
    periods = f"{trial.observations:,} periods at {trial.periods_per_year:,.6g} a year{dates}."
    yield Row("Length", _years(trial.years), periods)
    shape = "Normal returns have 0 and 3" + (", which is assumed." if trial.kurtosis is None else ".")
    yield Row("Skew, kurtosis", f"{sharpe(trial.skew)}, {sharpe(trial.kurtosis)}", shape)


def _test(family: FamilyReport) -> Iterator[Row]:
    verdict = family.verdict
    note = verdict.method or "" if verdict.p_value is not None else verdict.summary
    yield Row("p-value", p_value(verdict.p_value), words.harmless(note))
    draws = f"Against {verdict.draws:,} simulated histories." if verdict.draws else ""
    yield Row("Trials allowed for", f"{verdict.trials_judged:,}", draws)
    yield Row("Search", verdict.search, SEARCHES[verdict.search])
    if verdict.chasing_p_value is not None:
        chasing = "Small if the trials followed earlier winners."
        yield Row("Chasing p-value", p_value(verdict.chasing_p_value), chasing)
    if verdict.luck_sharpe is not None:
        yield Row("The bar", sharpe(verdict.luck_sharpe), "Luck's best Sharpe passes it one time in 20.")
    if verdict.more_years is not None:
        yield Row("More data to settle it", _years(verdict.more_years), "At this Sharpe, with no new trials.")
    if winner := family.winner:
        yield Row("True Sharpe", interval(winner.low, winner.high), words.harmless(winner.method))


def _haircuts(haircuts: figures.Haircuts) -> Iterator[Row]:
    for name, cut in (("Bonferroni", haircuts.bonferroni), ("Holm", haircuts.holm), ("BHY", haircuts.bhy)):
        note = f"A haircut of {percent(cut.haircut)}; p-value {p_value(cut.p_value)}."
        yield Row(f"Sharpe after {name}", sharpe(cut.sharpe), note)


def _pbo(pbo: figures.Pbo) -> Iterator[Row]:
    noise = f"Trials without skill give {percent(pbo.noise_low)} to {percent(pbo.noise_high)}."
    yield Row("Overfitting (PBO)", percent(pbo.probability), noise)
    splits = f"Of {pbo.splits:,} splits of {pbo.blocks} blocks, over {pbo.trials:,} trials with returns."
    yield Row("Loses out of sample", percent(pbo.loss_probability), splits)


def _confidence_set(found: figures.ConfidenceSet) -> Iterator[Row]:
    note = f"Of {found.compared:,} compared, these can't be told from it at {found.level:.0%}."
    yield Row("As good as the best", counted(found.size, "trial"), note)


def _plateau(plateau: figures.Plateau) -> Iterator[Row]:
    yield Row("Neighbours", plateau.shape, words.short(plateau.summary, 400))


def _optimal(optimal: figures.OptimalSharpe) -> Iterator[Row]:
    yield Row("Optimum in sample", sharpe(optimal.sharpe), "The best trial's Sharpe.")
    yield Row("Return streams (k)", amount(optimal.k), K_SOURCES[optimal.k_source])
    note = f"95% interval; p-value {p_value(optimal.p_value)}."
    yield Row("True optimum", interval(optimal.low, optimal.high), note)
    krs = "" if optimal.krs is None else f", and KRS {sharpe(optimal.krs)}"
    others = f"Maximum likelihood gives {sharpe(optimal.mle)}{krs}."
    yield Row("Unbiased estimate", sharpe(optimal.unbiased), others)
    yield Row("SRIC", sharpe(optimal.sric), "Sharpe to expect of the fitted optimum.")


def _markowitz(best: figures.Markowitz) -> Iterator[Row]:
    yield Row("Latent dimension", f"{best.latent_dimension:,}", "Streams that hold 95% of the variance.")
    note = f"In sample. True optimum {interval(best.low, best.high)}; p-value {p_value(best.p_value)}."
    if best.inflation > 1:
        note += f" Allows for autocorrelation, which multiplies the variance by {best.inflation:.2f}."
    yield Row("Their best portfolio", sharpe(best.sharpe), note)
