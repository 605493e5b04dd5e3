"""Telling returns from equity, and refusing numbers that could be either or neither."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.numbers import Floats
from trial_ledger.importers.table import Column, Params, Rows, quote
from trial_ledger.schemas.files import Values

_SAMPLE = 40
_SMALLEST_EQUITY = 0.5
# A rate of interest is as smooth as a cumulative return, but smaller: by the day, and by the month.
_DAILY_RATE, _MONTHLY_RATE = 0.003, 0.02
_CALMEST_MARKET = 1.0  # a year's volatility, in percent


@dataclass(eq=False)
class Series:
    """One trial's numbers in order of time, without its empty cells."""

    name: str
    values: Floats
    periods: Rows  # of each value, its position in the table's calendar
    source: Column
    percent_signs: bool  # then `values` are already fractions
    params: Params = field(default_factory=dict)
    benchmark: Series | None = None

    def is_equity(self) -> bool:
        """Whether it starts like an account, and its first moves are small beside that."""
        early = self.values[:21]
        if not _starts_high(self) or early[:3].min() <= 0:
            return False
        return len(early) < 2 or bool(np.median(np.abs(np.diff(early))) < 0.3 * early[0])


def judge_values(series: list[Series], periods_per_year: float) -> Values:
    """What the numbers of a table are, by their size and by how each follows from the one before."""
    varying = [one for one in series[:: len(series) // _SAMPLE + 1] if _varies(one)]
    varying = varying or [one for one in series if _varies(one)][:_SAMPLE]
    if not varying:
        return "equity" if any(_starts_high(one) for one in series) else "returns"
    looks = {one: _look(one, periods_per_year) for one in varying}
    look = Counter(looks.values()).most_common(1)[0][0]
    example = next(one for one in varying if looks[one] == look)
    values = _by_name(example, look) if look in ("equity", "returns") else _settle_doubt(example, look)
    _require_one_kind(series, example, "equity" if values == "equity" else "returns", periods_per_year)
    if values != "equity":
        _require_returns(series, example, look, periods_per_year)
    return values


def judge_benchmark(benchmark: Series, values: Values, periods_per_year: float) -> Values:
    """What a benchmark's numbers are, beside trials of `values`. It often comes from another source."""
    numbers = benchmark.values
    if values == "cumulative":
        other_kind = len(numbers) > 50 and _varies(benchmark) and _roughness(numbers) > 1.3
    else:
        other_kind = benchmark.is_equity() != (values == "equity")
    if other_kind:
        return judge_values([benchmark], periods_per_year)
    if values == "percent" and not benchmark.percent_signs and len(numbers):
        # Cash is as calm as this, but doesn't lose every other period.
        calm = numbers.std() * math.sqrt(periods_per_year) < _CALMEST_MARKET
        if calm and 4 * np.count_nonzero(numbers < 0) > np.count_nonzero(numbers):
            raise InvalidInput(
                f"The trials are in percent, but the benchmark {quote(benchmark.name)} is too small for "
                "that, and looks like fractions. Multiply it by 100 or, if it is in percent, write its "
                "values with a % sign."
            )
    return values


def _varies(series: Series) -> bool:
    return len(series.values) > 1 and bool(series.values.min() < series.values.max())


def _starts_high(series: Series) -> bool:
    return len(series.values) > 0 and bool(series.values[0] >= _SMALLEST_EQUITY)


def _roughness(values: Floats) -> float:
    """Von Neumann's ratio: near 2 for returns, and near 0 for anything that accumulates them."""
    steps, deviations = values[1:] - values[:-1], values - values.sum() / len(values)
    return float(steps @ steps / (deviations @ deviations))


def accumulates(values: Floats) -> bool:
    """Whether one series among many is too smooth for returns, beyond doubt."""
    if len(values) < 3 or not (roughness := _roughness(values)) < 0.6:
        return False
    # For returns the ratio's standard error is 2 / root(n).
    beyond_doubt = roughness < 2 - 7 / math.sqrt(np.count_nonzero(values))
    return beyond_doubt and bool(np.abs(values).max() > _MONTHLY_RATE)


def _look(series: Series, periods_per_year: float) -> str:
    values, roughness = series.values, _roughness(series.values)
    if series.is_equity():
        rough = (
            roughness > 1.3 if len(values) > 20 else roughness > 1.5 and len(values) > 9 and values[0] != 1
        )
        return "gross" if rough and abs(values.mean() - 1) < 0.1 else "equity"
    moves = np.abs(values[values != 0])
    if roughness < min(0.9, 2 - 4.5 / math.sqrt(len(moves))) and moves.max() > _DAILY_RATE:
        return "cumulative"
    return "large" if _is_large(series, moves, periods_per_year) else "returns"


def _is_large(series: Series, moves: Floats, periods_per_year: float) -> bool:
    # As fractions, such moves would be a volatility of some 300% a year, or ruin again and again.
    most = min(0.35, max(0.05, 2 / math.sqrt(periods_per_year)))
    return not series.percent_signs and bool(np.median(moves) > most / (3 if _says_percent(series) else 1))


def _says_percent(series: Series) -> bool:
    source = series.source
    named = source.is_a(vocabulary.PERCENT) and source.is_a(vocabulary.RETURNS)
    return named or source.name.endswith(("(%)", "[%]")) or source.is_said_to_be(vocabulary.IN_PERCENT)


def _by_name(series: Series, look: str) -> Values:
    source = series.source
    if look == "equity":
        return "equity"
    if source.is_said_to_be(vocabulary.CUMULATIVE):
        return _settle_doubt(series, "cumulative")
    if source.is_said_to_be(vocabulary.LOG_RETURNS):
        return "log"
    return "percent" if series.percent_signs else "returns"


def _settle_doubt(series: Series, look: str) -> Values:
    shown = ", ".join(f"{value:g}" for value in series.values[series.values != 0][:3])
    subject = f"The values of {quote(series.name)} ({shown}, ...)"
    if look == "large":
        if _says_percent(series):
            return "percent"
        raise InvalidInput(
            f"{subject} are too large for returns as fractions, and don't move like equity. If they are "
            "percentages, add --values percent; otherwise --values returns or --values equity. Profits in "
            "money must first be divided by the capital."
        )
    if look == "gross":
        raise InvalidInput(
            f"{subject} hover around 1 like growth factors (1 + return). Subtract 1 from them, or add "
            "--values equity if they are account values."
        )
    raise InvalidInput(
        f"{subject} build on each other like cumulative returns or profits. Add --values cumulative if they "
        "are returns so far as fractions, --values equity if they are account values, or --values returns "
        "if each is one period's. To profits in money, first add the starting capital."
    )


def _require_one_kind(series: list[Series], example: Series, look: str, periods_per_year: float) -> None:
    for other in series:
        if _starts_high(other) != (look == "equity") and _varies(other):
            if look == "equity" and other.values.min() > 0:
                continue  # a small account
            if look == "equity" or _look(other, periods_per_year) in ("equity", "gross"):
                raise InvalidInput(
                    f"{quote(example.name)} looks like {look} but {quote(other.name)}, which starts at "
                    f"{other.values[0]:g}, does not. Leave out what is not a trial with --ignore COLUMN, "
                    "empty the cells before a trial starts, or say what all are with --values."
                )


def _require_returns(series: list[Series], example: Series, look: str, periods_per_year: float) -> None:
    """One curve or indicator among returns would be the best trial, by far."""
    logs = example.source.is_a(vocabulary.LOG_RETURNS)
    for other in series:
        if len(other.values) and other.values[-1] == -1:
            continue  # ruined, and some tools repeat the loss from then on
        size = np.abs(other.values)
        if accumulates(other.values):
            fault = "build on each other, like a cumulative return or a drawdown"
        elif (
            look != "large"
            and np.count_nonzero(size > 0.3) > 9
            and _is_large(other, size[size > 0], periods_per_year)
        ):
            fault = "are far larger"
        elif other.source.is_a(vocabulary.LOG_RETURNS) != logs:
            fault = f"are {'not ' * logs}named as log returns"
        else:
            continue
        raise InvalidInput(
            f"{quote(example.name)} looks like returns, but the values of {quote(other.name)} {fault}. Leave "
            "out what is not a trial with --ignore COLUMN, or say what all are with --values."
        )


def convert(series: Series, values: Values) -> tuple[str, Floats]:
    """The numbers as the ledger takes them: "returns" as fractions, or "equity"."""
    numbers = series.values
    if values == "equity":
        return "equity", numbers
    if values == "cumulative":
        return "equity", 1 + numbers
    if values == "log":
        return "returns", np.expm1(numbers)
    return "returns", numbers / 100 if values == "percent" and not series.percent_signs else numbers
