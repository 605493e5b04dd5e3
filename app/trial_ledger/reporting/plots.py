"""What a report's plots show: a few hundred points each, however many trials. Sharpes are annualised."""

from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.cscv import Halves, Overfitting
from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.luck import gumbel_maximum
from trial_ledger.reporting.comparisons import sample
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.parameters import Landscape, Parameter
from trial_ledger.reporting.trials import Indices

_POINTS = 240
_OTHER_CURVES = 24
_RANK_BINS = 10
_RANKED_CELLS = 100_000
_LINE_CELLS = 40
_GRID_CELLS = 20


@dataclass(frozen=True)
class Progress:
    """As trials were added. The trials that were not logged are counted from the start."""

    trials: list[float]
    best: list[float]  # a step function: it holds until the next point
    expected: list[float]  # the expected maximum of that many worthless trials


@dataclass(frozen=True)
class BacktestLength:
    """MinBTL at the target Sharpe, for a logarithmic axis of trials, and where this family stands."""

    trials: list[float]
    years: list[float]
    target_sharpe: float
    family_trials: int
    family_years: float


@dataclass(frozen=True)
class Distribution:
    """A histogram of the trials' Sharpes. Far-out losers are counted in the first bar."""

    edges: list[float]
    counts: list[int]
    subject: float
    luck: list[float]  # evenly spaced quantiles of luck's best; may be empty


@dataclass(frozen=True)
class Equity:
    """Growth of 1 in excess of the benchmark. None is where a trial has not begun, or is over."""

    times: list[str] | None  # ISO 8601 of each point; None unless every row has a date
    years: list[float]  # since the first row
    subject: list[float | None]
    others: list[list[float | None]]  # a random sample of the rest
    trials: int  # that the sample was drawn from, the subject included


@dataclass(frozen=True)
class Ranks:
    """Ranks run from 0 (worst) to 1 (best)."""

    in_sample: list[float]  # pairs for a sample of trials and splits
    out_of_sample: list[float]
    trend_in_sample: list[float]  # the mean out-of-sample rank, by in-sample rank
    trend_out_of_sample: list[float]
    winner_shares: list[float]  # share of splits by the winner's out-of-sample rank, in equal bins


@dataclass(frozen=True)
class Axis:
    name: str
    numeric: bool
    labels: list[str]  # one a cell: a value, or the first of those that it pools
    subject: int  # the cell that holds the judged trial


@dataclass(frozen=True)
class Surface:
    """Sharpe over the one or two parameters that matter most, as [row of y][cell of x]. One row without y."""

    x: Axis
    y: Axis | None
    best: list[list[float | None]]  # None where no trial is
    mean: list[list[float | None]]


@dataclass(frozen=True)
class Plots:
    """Each is None where the family lacks what it needs."""

    progress: Progress | None = None
    backtest_length: BacktestLength | None = None
    distribution: Distribution | None = None
    equity: Equity | None = None
    ranks: Ranks | None = None
    surface: Surface | None = None


def plot(
    family: Family,
    target_sharpe: float,
    luck: Floats,
    landscape: Landscape | None,
    splits: tuple[Halves, Overfitting] | None,
) -> Plots:
    if (subject := family.subject) is None:
        return Plots()
    years = float(family.trials.years[subject])
    trials = np.unique(np.geomspace(1, max(10 * float(family.count), 1000), 80).round())
    needed = (gumbel_maximum(trials) / target_sharpe) ** 2
    return Plots(
        progress=_progress(family, years),
        backtest_length=BacktestLength(trials.tolist(), needed.tolist(), target_sharpe, family.count, years),
        distribution=_distribution(family, subject, luck),
        equity=_equity(family, subject),
        ranks=_ranks(*splits) if splits else None,
        surface=_surface(landscape) if landscape and landscape.parameters else None,
    )


def _spread(count: int, most: int) -> Indices:
    """At most that many positions, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _nullable(values: Floats) -> list[float | None]:
    return [None if value != value else value for value in values.tolist()]


def _progress(family: Family, years: float) -> Progress:
    best = np.maximum.accumulate(np.where(family.eligible, family.trials.sharpe, -np.inf))
    records = np.flatnonzero(best > np.concatenate([[-np.inf], best[:-1]]))
    early = np.geomspace(1, len(best), _POINTS // 4).round().astype(np.intp) - 1
    points = np.unique(
        [*records[_spread(len(records), _POINTS // 2)], *early, *_spread(len(best), _POINTS // 4)]
    )
    points = points[points >= records[0]]
    counts = points + 1.0 + family.unlogged
    return Progress(
        counts.tolist(), best[points].tolist(), (gumbel_maximum(counts) / np.sqrt(years)).tolist()
    )


def _distribution(family: Family, subject: int, luck: Floats) -> Distribution:
    sharpes = family.trials.sharpe[family.eligible]
    quartile, high = float(np.quantile(sharpes, 0.25)), float(sharpes.max())
    low = max(float(sharpes.min()), quartile - 3 * max(high - quartile, 1))
    pad = max(0.1 - (high - low), 0) / 2
    edges = np.linspace(low - pad, high + pad, int(np.clip(2 * np.sqrt(len(sharpes)), 5, 48)) + 1)
    counts, _ = np.histogram(np.maximum(sharpes, low), edges)
    quantiles = luck[_spread(len(luck), _POINTS)].tolist()
    return Distribution(edges.tolist(), counts.tolist(), float(family.trials.sharpe[subject]), quantiles)


def _equity(family: Family, subject: int) -> Equity | None:
    aligned, trials = family.aligned, family.contenders
    if aligned is None or aligned.column[subject] < 0:
        return None
    rows = _spread(len(aligned.matrix), _POINTS)

    def curve(trial: int) -> list[float | None]:
        returns = aligned.matrix[:, aligned.column[trial]].astype(np.float64)
        present = np.flatnonzero(~np.isnan(returns))
        logs = np.nancumsum(np.log1p(np.maximum(returns, -1 + 1e-12)))[rows]
        alive = (rows >= present[0]) & (rows <= rows[np.searchsorted(rows, present[-1])])
        return _nullable(np.where(alive, np.exp(np.clip(logs, -200, 200)), np.nan))

    times = aligned.timestamps[rows]
    return Equity(
        times=None if np.isnat(times[0]) else np.datetime_as_string(times, "s").tolist(),
        years=((rows + 1) / aligned.periods_per_year).tolist(),
        subject=curve(subject),
        others=[curve(trial) for trial in sample(trials[trials != subject], _OTHER_CURVES)],
        trials=len(trials),
    )


def _ranks(halves: Halves, found: Overfitting) -> Ranks:
    trials = halves.sums.shape[1]
    splits = halves.splits[sample(np.arange(len(halves.splits)), min(max(_RANKED_CELLS // trials, 8), 200))]
    # Ties are broken at random, or identical trials would seem to keep their places.
    jitter = np.random.default_rng(0).random((2, len(splits), trials)) * 1e-13
    scores = np.stack([halves.scores(splits), halves.scores(1 - splits)]) + jitter
    inside, outside = ((scores.argsort().argsort() + 0.5) / trials).reshape(2, -1)
    bins = (inside * min(_RANK_BINS, trials)).astype(np.intp)
    trend = [np.bincount(bins, ranks) / np.bincount(bins) for ranks in (inside, outside)]
    # The middle rank belongs to the bottom half, as it does in the probability.
    places = np.ceil((found.ranks - 0.5) / trials * _RANK_BINS - 1e-9).astype(np.intp) - 1
    shares = np.bincount(places, minlength=_RANK_BINS) / found.n_splits
    shown = sample(np.arange(len(inside)), _POINTS)
    return Ranks(
        inside[shown].tolist(), outside[shown].tolist(), trend[0].tolist(), trend[1].tolist(), shares.tolist()
    )


def _surface(landscape: Landscape) -> Surface:
    shown, sharpes = landscape.parameters[:2], landscape.sharpes
    most = _LINE_CELLS if len(shown) == 1 else _GRID_CELLS
    if len(shown) == 2 and len(shown[0].values) * len(shown[1].values) > 4 * len(sharpes):
        most = int(
            np.clip(np.sqrt(len(sharpes) / 2), 3, most)
        )  # a random search would leave most cells empty
    axes = [_axis(parameter, most, landscape.subject) for parameter in shown]
    width, height = len(axes[0].labels), len(axes[1].labels) if len(axes) == 2 else 1
    cells = shown[0].bins(most) + (width * shown[1].bins(most) if len(shown) == 2 else 0)
    counts = np.bincount(cells, minlength=width * height)
    mean = np.bincount(cells, sharpes, width * height) / np.where(counts, counts, np.nan)
    best = np.full(width * height, -np.inf)
    np.maximum.at(best, cells, sharpes)
    grids = [
        [_nullable(row) for row in grid.reshape(height, width)]
        for grid in (np.where(counts, best, np.nan), mean)
    ]
    return Surface(axes[0], axes[1] if len(axes) == 2 else None, *grids)


def _axis(parameter: Parameter, most: int, subject: int) -> Axis:
    count = len(parameter.values)
    firsts = [parameter.values[-(-cell * count // min(most, count))] for cell in range(min(most, count))]
    labels = [
        "none" if value is None else f"{value:.6g}" if parameter.numeric else value[:60] for value in firsts
    ]
    return Axis(parameter.name, parameter.numeric, labels, int(parameter.bins(most)[subject]))
