"""The classical figures of a family, which need no more than its trials' summaries."""

import math
from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np

from trial_ledger.analysis import deflation, haircuts, luck, optimal, sharpe
from trial_ledger.analysis.domains import require
from trial_ledger.errors import InvalidInput
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.trials import Trials, given
from trial_ledger.schemas.figures import (
    Haircut,
    Haircuts,
    MeasuredTrial,
    NamedTrial,
    OptimalSharpe,
    TrackRecord,
)

KSource = Literal["given", "noise", "parameters", "trials"]

CLASSICAL = (
    "years",
    "expected_max_sharpe",
    "deflated_threshold",
    "deflated_sharpe",
    "probabilistic_sharpe",
    "min_track_record",
    "min_backtest_years_at_best",
    "max_trials",
    "haircuts",
)


class Reasons(dict[str, str]):
    """Why each null figure is null, and the remedy."""

    def attempt[Figure](self, name: str, compute: Callable[[], Figure]) -> Figure | None:
        try:
            return compute()
        except InvalidInput as error:
            self[name] = str(error)
            return None


def named_trial(trials: Trials, trial: int) -> NamedTrial:
    return NamedTrial(
        id=trials.id[trial], name=trials.name[trial], params=trials.params[trial], sharpe=trials.sharpe[trial]
    )


def sharpe_source(family: Family) -> Literal["computed", "reported", "mixed"]:
    computed = given(family.trials.returns[family.scored])
    require(computed.size, "No trial has a Sharpe ratio. Log a complete trial.")
    return "computed" if computed.all() else "mixed" if computed.any() else "reported"


class TrialFigures:
    """The figures of one complete trial of a family. Each raises InvalidInput where it is undefined."""

    def __init__(self, family: Family, trial: int) -> None:
        trials = family.trials
        self.family, self.trial = family, trial
        self.sharpe, self.n = float(trials.sharpe[trial]), float(trials.observations[trial])
        self.rate = float(trials.periods_per_year[trial])
        self.years = self.n / self.rate
        self.skew, self.kurtosis = (
            None if math.isnan(column[trial]) else float(column[trial])
            for column in (trials.skew, trials.kurtosis)
        )
        skew = self.skew or 0.0
        self.shape = (skew, max(3.0, 1 + skew * skew) if self.kurtosis is None else self.kurtosis)

    def measured(self, field: str, reasons: Reasons) -> MeasuredTrial:
        trials, trial, sample = self.family.trials, self.trial, (self.sharpe, self.n, self.rate)
        interval = reasons.attempt(f"{field}.low", lambda: sharpe.sharpe_confidence_interval(*sample))
        if interval is None:
            reasons[f"{field}.high"] = reasons[f"{field}.low"]
        for moment in ("skew", "kurtosis"):
            if getattr(self, moment) is None:
                reasons[f"{field}.{moment}"] = (
                    f"It was not reported. Log the trial's returns or its {moment}."
                )
        return MeasuredTrial(
            **vars(named_trial(trials, trial)),
            project=trials.project[trial],
            family=trials.family[trial],
            rank=1 + int((trials.sharpe[self.family.eligible] > self.sharpe).sum()),
            observations=int(self.n),
            periods_per_year=self.rate,
            years=self.years,
            start=trials.start[trial],
            end=trials.end[trial],
            skew=self.skew,
            kurtosis=self.kurtosis,
            standard_error=reasons.attempt(
                f"{field}.standard_error", lambda: sharpe.sharpe_standard_error(*sample, *self.shape)
            ),
            low=interval.lower if interval else None,
            high=interval.upper if interval else None,
            serial_sharpe=reasons.attempt(f"{field}.serial_sharpe", self._serial_sharpe),
        )

    def classical(self, target: float, reasons: Reasons) -> dict[str, Any]:
        """The fields of a family's report that CLASSICAL names."""
        count = self.family.count
        figures: dict[str, Callable[[], object]] = {
            "years": lambda: self.years,
            "expected_max_sharpe": lambda: luck.expected_max_sharpe(count, self.years**-0.5),
            "deflated_threshold": self._threshold,
            "deflated_sharpe": lambda: self._probability_above(self._threshold()),
            "probabilistic_sharpe": lambda: self._probability_above(0.0),
            "min_track_record": self._track_record,
            "min_backtest_years_at_best": lambda: luck.min_backtest_length(count, self._positive_sharpe()),
            "max_trials": lambda: luck.max_trials(self.years, target),
            "haircuts": self._haircuts,
        }
        return {name: reasons.attempt(name, figures[name]) for name in CLASSICAL}

    def _positive_sharpe(self) -> float:
        require(
            self.sharpe > 0,
            f"It needs a Sharpe ratio above zero, and the trial's is {self.sharpe:.2f}. Find one that earns.",
        )
        return self.sharpe

    def _serial_sharpe(self) -> float:
        aligned = self.family.aligned
        if aligned is None or aligned.column[self.trial] < 0:
            raise InvalidInput("It needs the trial's returns. Log them in place of a summary.")
        series = aligned.series(self.trial)
        require(len(series) >= 30, "It needs at least 30 periods. Log a longer backtest.")
        lags = int(4 * (len(series) / 100) ** (2 / 9))
        return sharpe.lo_adjusted_sharpe_from_returns(series, len(series) / self.years, lags)

    def _threshold(self) -> float:
        if self.family.count == 1:
            return 0.0
        sharpes = self.family.trials.sharpe[self.family.scored]
        require(
            len(sharpes) > 1,
            "It needs the spread of the trials' Sharpe ratios, and only one is known. Log the others, "
            "or read expected_max_sharpe, which needs only their number.",
        )
        return luck.expected_max_sharpe(self.family.count, float(sharpes.std(ddof=1)))

    def _probability_above(self, bar: float) -> float:
        return deflation.probabilistic_sharpe(self.sharpe, bar, self.n, self.rate, *self.shape)

    def _track_record(self) -> TrackRecord:
        return TrackRecord(
            **vars(deflation.min_track_record(self._positive_sharpe(), 0.0, self.rate, *self.shape))
        )

    def optimal(self, k: float, k_source: KSource, reasons: Reasons) -> OptimalSharpe:
        """Only the best trial's Sharpe is the optimum of a search."""
        require(
            k < self.n,
            f"The search amounts to k = {k:,.7g} return streams, and the test needs fewer than the "
            f"{self.n:,.0f} periods. Log returns or parameters, or set k in the request.",
        )
        found = optimal.optimal_sharpe_inference(self._positive_sharpe(), self.n, k, self.rate)
        squared = found.unbiased_squared
        if squared is None:
            for name in ("unbiased", "unbiased_squared", "krs"):
                reasons[f"optimal_sharpe.{name}"] = "It needs more than k + 2 periods. Log a longer backtest."
        return OptimalSharpe(
            k=k,
            k_source=k_source,
            sharpe=self.sharpe,
            t_squared=self.sharpe**2 * self.years,
            f_statistic=found.f_statistic,
            p_value=found.p_value,
            low=found.lower,
            high=found.upper,
            unbiased=None if squared is None else math.copysign(math.sqrt(abs(squared)), squared),
            unbiased_squared=squared,
            krs=found.krs,
            mle=found.mle,
            sric=found.sric,
        )

    def _haircuts(self) -> Haircuts:
        trials, scored, own = self.family.trials, self.family.scored, self._positive_sharpe()
        t = trials.sharpe[scored] * np.sqrt(trials.years[scored])
        ranked = np.sort(haircuts.log_p_values(t, trials.observations[scored]))
        cuts = {
            method: haircuts.haircut_among(own, self.n, self.rate, ranked, self.family.count, method)
            for method in get_args(haircuts.Correction)
        }
        return Haircuts(
            p_value=cuts["holm"].p_value,
            **{
                method: Haircut(p_value=cut.adjusted_p_value, sharpe=cut.haircut_sharpe, haircut=cut.haircut)
                for method, cut in cuts.items()
            },
        )
