"""A frozen choice against the returns that it earned later: the only true out-of-sample test."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.calendar import DAY, YEAR_DAYS, infer_periods_per_year
from trial_ledger.analysis.domains import Floats, require
from trial_ledger.analysis.periods import Microseconds
from trial_ledger.analysis.rules.samples import FEWEST_PERIODS, Sample
from trial_ledger.chain.entries import Entry, series_of
from trial_ledger.errors import InvalidInput
from trial_ledger.reporting.benchmarks import Benchmark, applying
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.returns import measure
from trial_ledger.reporting.rules.context import Context, counted, of_kind
from trial_ledger.schemas.rules import Selection, SharpeRange

_OUTCOMES = {"below": "below", "above": "above", "as_predicted": "within"}


@dataclass(frozen=True)
class _Live:
    returns: Floats
    stamps: Microseconds
    benchmark: Floats  # NaN where none was sent
    postdated: int
    periods_per_year: float

    @classmethod
    def read(cls, parts: list[Entry], context: Context, backtest_rate: float) -> _Live:
        series = dict(context.read_series([digest for part in parts for digest in series_of(part)]))
        times = [np.frombuffer(series[part["timestamps"]], "<i8") for part in parts]
        benchmark, postdated = [], 0
        for part, own in zip(parts, times, strict=True):
            sent = part.get("benchmark")
            benchmark.append(np.frombuffer(series[sent], "<f8") if sent else np.full(len(own), np.nan))
            postdated += int((own > np.datetime64(part["recorded_at"], "us").astype(np.int64)).sum())
        stamps, rate = np.concatenate(times), backtest_rate
        with suppress(InvalidInput):
            # A daily backtest may be followed by monthly statements.
            if not 1 / 1.5 < (shown := infer_periods_per_year(stamps)) / rate < 1.5:
                rate = shown
        returns = np.frombuffer(b"".join(series[part["returns"]] for part in parts), "<f8")
        return cls(returns, stamps, np.concatenate(benchmark), postdated, rate)


def selections(family: Family, context: Context) -> list[Selection]:
    if not (entries := of_kind(family.tally.entries, "selection")):
        return []
    parts: dict[str, list[Entry]] = defaultdict(list)
    for part in of_kind(family.tally.entries, "live"):
        parts[part["selection"]].append(part)
    chosen = {entry["trial"] for entry in entries}
    positions = {id: position for position, id in enumerate(family.trials.id.tolist()) if id in chosen}
    return [
        _selection(family, context, each, positions[each["trial"]], parts[each["id"]]) for each in entries
    ]


def _selection(family: Family, context: Context, entry: Entry, trial: int, parts: list[Entry]) -> Selection:
    trials = family.trials
    found = Selection(
        id=entry["id"],
        trial=entry["trial"],
        name=trials.name[trial],
        selected_at=entry["recorded_at"],
        predicted=entry.get("predicted"),
        observations=0,
        live_sharpe=None,
        expected=None,
        outcome="cannot_tell",
        summary="It has no live returns yet. Send them as they come.",
        warnings=[],
    )
    if context.selections > 1:
        found.warnings.append(
            f"The project made {context.selections:,} selections. Read them all: luck picks the best one."
        )
    if trials.withdrawn[trial]:
        found.warnings.append("The trial was withdrawn after it was selected.")
    if parts:
        live = _Live.read(parts, context, float(trials.periods_per_year[trial]))
        found.observations = len(live.returns)
        found.warnings += _doubts(live, entry)
        try:
            _compare(found, live, _bar(family, context, entry, trial, live))
        except InvalidInput as reason:
            found.summary = str(reason)
    return found


def _doubts(live: _Live, selection: Entry) -> list[str]:
    doubts = []
    if live.postdated:
        doubts.append(
            f"It has {counted(live.postdated, 'return')} dated after the moment of recording, "
            "which can't have been earned by then."
        )
    gaps = np.diff(live.stamps, prepend=np.datetime64(selection["recorded_at"], "us").astype(np.int64)) / DAY
    if gaps.max() > max(10, 2.5 * YEAR_DAYS / live.periods_per_year):
        doubts.append(f"The live record skips {gaps.max():,.0f} days at a stretch, which could hide losses.")
    return doubts


def _bar(family: Family, context: Context, selection: Entry, trial: int, live: _Live) -> Floats | float:
    """What the prediction was in excess of, over the live periods. NaN where that is not known."""
    trials = family.trials
    if trials.benchmark[trial]:
        return live.benchmark
    own_rate = float(np.nan_to_num(trials.risk_free_rate[trial])) / live.periods_per_year
    entries = of_kind(family.tally.entries, "benchmark")
    then = next((each for each in reversed(entries) if each["seq"] < selection["seq"]), None)
    if then is None:
        return own_rate
    benchmark = Benchmark.read(then, context.read_series)
    alone, benchmarks = trials.take(np.array([trial])), {trials.project[trial]: benchmark}
    if not applying(benchmarks, alone)[0] or measure(alone, benchmarks, context.read_series).unmeasured[0]:
        return own_rate
    if benchmark.rate is not None:
        return benchmark.rate / live.periods_per_year
    # A series is brought up to date by sending it again under its name.
    newest = [each for each in entries if "returns" in each and each.get("name") == then.get("name")][-1]
    later = Benchmark.read(newest, context.read_series)
    known = later.onto(live.returns, live.stamps, live.periods_per_year) if len(live.stamps) > 1 else None
    return np.where(np.isnan(live.benchmark), np.nan if known is None else known, live.benchmark)


def _compare(found: Selection, live: _Live, bar: Floats | float) -> None:
    """Fills in the figures, or raises InvalidInput with the reason and the remedy."""
    if live.returns.min() <= -1:
        found.outcome, found.summary = "below", "It lost everything in live trading."
        return
    excess = live.returns - bar
    missing = np.isnan(excess)
    require(
        not missing.all(),
        "The prediction was over a benchmark that does not cover the live returns. Send `benchmark` with "
        "them, or send the project's benchmark again, under its name and up to date.",
    )
    if missing.any():
        found.warnings.append(
            f"Left out for want of a benchmark: {counted(int(missing.sum()), 'live return')}."
        )
    sample = Sample.of(excess[~missing], live.periods_per_year)
    if sample is None or sample.periods < FEWEST_PERIODS:
        raise InvalidInput(
            f"It has {counted(int((~missing).sum()), 'live return')}, and a comparison takes "
            f"{FEWEST_PERIODS} that vary. Send more as they come."
        )
    found.live_sharpe = sample.sharpe
    earned = f"Its live Sharpe over {sample.periods:,} periods is {sample.sharpe:.2f}"
    if (predicted := found.predicted) is None:
        raise InvalidInput(f"{earned}. The report had no interval to freeze: select it again once it has.")
    low, high = sample.widen(predicted.estimate, predicted.low, predicted.high)
    found.expected = SharpeRange(estimate=predicted.estimate, low=low, high=high)
    found.outcome = "below" if sample.sharpe < low else "above" if sample.sharpe > high else "as_predicted"
    found.summary = (
        f"{earned}, {_OUTCOMES[found.outcome]} the {low:.2f} to {high:.2f} that the prediction of "
        f"{predicted.estimate:.2f} allows for a record this long."
    )
    if found.outcome == "as_predicted" and low < 0:
        found.summary += " That range still takes in a strategy with no skill."
