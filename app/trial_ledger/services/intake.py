"""Turns trials as they are sent into drafts: checks them, settles their units and computes their figures."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trial_ledger.analysis.outcomes import Floats, returns_from_equity, summarise
from trial_ledger.analysis.yields import as_yields
from trial_ledger.chain.entries import Entry
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.trials import TrialIn
from trial_ledger.schemas.values import LARGEST_RETURN
from trial_ledger.services.drafts import Calendar, Calendars, Draft, require_length, stated
from trial_ledger.services.units import require_account_values, require_fractions

# Enough trials to spread NumPy's cost of a call, few enough to stay in the processor's cache.
CHUNK_VALUES = 2**15
UNFINISHED = ("failed", "pruned")


class Pending(NamedTuple):
    """A trial whose figures are still to be computed."""

    entry: Entry
    returns: Floats
    benchmark: Floats | float | None


def draft_trials(items: Sequence[object]) -> list[Draft | InvalidInput]:
    """A draft for each item, or the reason why it is refused."""
    drafts: list[Draft | InvalidInput] = []
    calendars = Calendars()
    pending: list[Pending] = []
    for item in items:
        try:
            trial = parse(TrialIn, item)
            draft = Draft({**stated(trial), "kind": "trial"}, project_trials=1, family_trials=1)
            returns, benchmark = _take_series(trial, draft, calendars)
            if returns is None:
                _check_summary(trial, draft.entry)
            else:
                pending.append(Pending(draft.entry, returns, benchmark))
            drafts.append(draft)
        except InvalidInput as refusal:
            # A copy: its traceback would form a cycle that keeps the whole batch in memory.
            drafts.append(InvalidInput(str(refusal)))
    measure(pending)
    return drafts


def measure(trials: Sequence[Pending]) -> None:
    """Fill in the status and the figures of each trial's entry."""
    alike: dict[tuple[int, bool], list[Pending]] = defaultdict(list)
    for trial in trials:
        alike[len(trial.returns), trial.benchmark is None].append(trial)
    for (periods, _), group in alike.items():
        step = max(1, CHUNK_VALUES // periods)
        for start in range(0, len(group), step):
            _measure(group[start : start + step])


def require_no_yields(field: str, benchmark: Floats, periods_per_year: float | None) -> None:
    if periods_per_year and (yields := as_yields(benchmark, periods_per_year)) and yields.impossible:
        raise InvalidInput(f"{field}: It {yields}.")


def _take_series(
    trial: TrialIn, draft: Draft, calendars: Calendars
) -> tuple[Floats | None, Floats | float | None]:
    """Move the series from the entry into the draft. Gives the returns, and what they must beat."""
    entry = draft.entry
    for key in ("returns", "equity", "timestamps", "benchmark"):
        entry.pop(key, None)
    values = _values(trial)
    if values is None:
        return None, None
    calendar = None if trial.timestamps is None else calendars.of(trial.timestamps)
    order = calendar.order if calendar else slice(None)
    # Adding zero turns -0.0 into 0.0, so that equal returns have one digest.
    returns, benchmark = values[order] + 0.0, trial.benchmark
    # With another status it can't be the best, whatever its units.
    if trial.status in (None, "complete"):
        if trial.equity is None:
            require_fractions("returns", returns, of_trial=True)
        else:
            require_account_values(returns)
    if trial.equity is not None:
        returns, calendar = _from_equity(returns), calendar and calendar.after_first
        if benchmark is not None and not isinstance(order, slice):
            raise InvalidInput("benchmark: With an equity curve, send the periods oldest first.")
    require_length("benchmark", benchmark, len(returns), "returns")
    returns = draft.attach("returns", returns)
    if calendar:
        draft.attach_calendar(calendar)
    _settle_frequency(trial, entry, len(returns), calendar)
    if benchmark is not None:
        benchmark = benchmark[order] + 0.0
        require_fractions("benchmark", benchmark)
        require_no_yields("benchmark", benchmark, entry.get("periods_per_year"))
        benchmark = draft.attach("benchmark", benchmark)
    if trial.risk_free_rate is not None and "periods_per_year" in entry:
        return returns, trial.risk_free_rate / float(entry["periods_per_year"])
    return returns, benchmark


def _values(trial: TrialIn) -> Floats | None:
    """The returns or the equity, if there are enough to measure."""
    if trial.returns is not None and trial.equity is not None:
        raise InvalidInput("equity: Send returns or equity, not both.")
    if trial.benchmark is not None and trial.risk_free_rate is not None:
        raise InvalidInput("risk_free_rate: It cancels out against a benchmark. Send one of the two.")
    field, values = ("returns", trial.returns) if trial.equity is None else ("equity", trial.equity)
    if values is None:
        return None
    require_length("timestamps", trial.timestamps, len(values), f"values of {field}")
    least = 2 if field == "returns" else 3
    if len(values) >= least:
        return values
    if trial.status in (None, "complete"):
        raise InvalidInput(
            f"{field}: A Sharpe ratio needs at least {least} values, and there are {len(values)}. "
            'Send more, or send status "failed" so that the trial still counts.'
        )
    return None


def _from_equity(equity: Floats) -> Floats:
    if equity[0] <= 0:
        raise InvalidInput(
            f"equity: It starts at {equity[0]:g}, as a running profit would. Add the starting capital."
        )
    returns = returns_from_equity(equity)
    if not np.abs(returns).max() <= LARGEST_RETURN:
        raise InvalidInput("equity: It changes more than a billion-fold in one period. Repair the values.")
    return returns


def _settle_frequency(trial: TrialIn, entry: Entry, periods: int, calendar: Calendar | None) -> None:
    if trial.observations not in (None, periods):
        raise InvalidInput(
            f"observations: It is {trial.observations:,} for {periods:,} returns. Leave it out."
        )
    entry["observations"] = periods
    if trial.periods_per_year is not None:
        return
    if calendar:
        entry["periods_per_year"] = calendar.periods_per_year
    elif trial.status not in UNFINISHED:
        raise InvalidInput(
            "periods_per_year: The frequency of the returns is unknown, and is never assumed. "
            "Send periods_per_year (252 for weekdays, 365, 52, 12) or timestamps."
        )


def _check_summary(trial: TrialIn, entry: Entry) -> None:
    if entry.setdefault("status", "complete") != "complete":
        return
    if trial.sharpe is None:
        raise InvalidInput(
            "returns: The trial has no results. Send returns, equity, or sharpe with observations and "
            'periods_per_year; or send status "failed" so that it still counts.'
        )
    for field, meaning in (("observations", "it covers"), ("periods_per_year", "in a year")):
        if field not in entry:
            raise InvalidInput(
                f"{field}: A Sharpe ratio without returns needs the number of periods {meaning}."
            )
    for field in ("timestamps", "benchmark", "risk_free_rate"):
        if getattr(trial, field) is not None:
            raise InvalidInput(f"{field}: It applies to returns. Send them too, or leave it out.")
    least = 1 + (trial.skew or 0) ** 2
    if entry.get("kurtosis", 3) < least:
        raise InvalidInput(
            f"kurtosis: It can't be under 1 + skew² = {least:g}. Send the raw kurtosis, which is 3 for a "
            "normal: add 3 to the figure from pandas or SciPy."
        )


def _measure(trials: list[Pending]) -> None:
    """Fill in the status and figures of trials of one length, which all have a benchmark or all lack one."""
    returns = np.array([trial.returns for trial in trials])
    benchmark = None
    if trials[0].benchmark is not None:
        benchmark = np.empty_like(returns)
        for row, trial in zip(benchmark, trials, strict=True):
            row[:] = trial.benchmark
    found = summarise(returns.T, None if benchmark is None else benchmark.T)
    figures = (found.status.tolist(), found.sharpe.tolist(), found.skew.tolist(), found.kurtosis.tolist())
    for (entry, _, _), status, sharpe, skew, kurtosis in zip(trials, *figures, strict=True):
        if "sharpe" in entry:
            entry["reported_sharpe"] = entry.pop("sharpe")
        if entry.get("status", "complete") == "complete":
            entry["status"] = status
        if status == "complete" and "periods_per_year" in entry:
            entry.update(sharpe=sharpe * entry["periods_per_year"] ** 0.5, skew=skew, kurtosis=kurtosis)
