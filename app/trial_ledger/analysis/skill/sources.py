"""Finds the earlier trials whose returns a trial repeats, day by day.

A repeat may be levered, sold short, charged a daily fee, or slightly rounded.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.blocks import Matrix
from trial_ledger.analysis.domains import Mask
from trial_ledger.analysis.skill.columns import Indices, Singles

# Costs change the days of a switch, and a few returns are equal by chance.
MOST_DAYS, SOME_DAYS = 0.7, 0.1
_GLANCE = 128  # days
_LARGEST = 1e6  # units, so that no square overflows
_CLOSE = 0.002  # returns that differ by this many units are equal
# A unit is a usual return. Among fewer trials than a crowd, fewer are equal by chance, and it may be more.
_CROWD, _LOOSEST = 250, 12
_FEE_STEPS, _LEVERAGE_STEPS = 100, 1_500  # how many times that a fee, or the log of a leverage, may be


@dataclass(frozen=True)
class Sources:
    """In units, and zero on the days on which a trial is flat or absent."""

    trials: Indices
    returns: Singles  # (periods, sources), and then the same sold short if any was
    unit: float
    level: float  # of a splice on a flat day

    def scaled(self, returns: Matrix) -> Singles:
        return _scaled(returns, self.level, self.unit)


def find_sources(matrix: Matrix, best: int, earlier: Indices) -> Sources | None:
    """The trials that repeat none before them, if the best trial mostly repeats several of those."""
    days = np.flatnonzero(np.abs(matrix[1:, best]) > 0) + 1
    if not len(earlier) or not len(days):
        return None
    days = days[some_of(len(days), _GLANCE)]
    unit = float(np.abs(matrix[days, best]).mean(dtype=np.float64))
    unit *= float(np.clip(_CROWD / len(earlier), 1, _LOOSEST))
    both = _in_units(matrix[np.ix_(np.r_[days, days - 1], np.r_[best, earlier])], 0, unit)
    own, seen = np.split(both[: len(days)], [1], axis=1)
    # To time one trial, long or short, is no splice.
    if (np.abs(np.abs(seen) - np.abs(own)) <= _CLOSE).mean(axis=0).max() > 1 - SOME_DAYS:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        changes = np.log(np.abs(both[: len(days)] - both[len(days) :]))
        leverage = math.exp(_spike(changes[:, :1] - changes[:, 1:], _LEVERAGE_STEPS) or 0)
    seen *= leverage
    level, flat = _flat_levels(own, seen)
    own, seen = _scaled(own[:, 0], level, 1), _scaled(seen, flat, 1)

    long, short = repeats(own, seen), repeats(-own, seen)
    if not mostly_repeated(own, long | short):
        return None
    original = _originals(seen)
    original[original] = [not _in_steps(each, own) for each in seen.T[original]]
    if original.sum() < 2:
        return None
    returns = _scaled(matrix[:, earlier[original]], flat * unit / leverage, unit / leverage)
    if short[:, original].any(axis=1).sum() > SOME_DAYS * np.count_nonzero(own):
        returns = np.hstack([returns, -returns])
    return Sources(earlier[original], returns, unit, level * unit)


def some_of(count: int, most: int) -> Indices:
    """Places in order, at random so that they fall in no step with a week or a session."""
    return np.sort(np.random.default_rng(0).choice(count, min(most, count), replace=False))


def repeats(own: Singles, others: Singles) -> Mask:
    """On which days it equals each of the others, of those that it equals more often than by chance."""

    def equal(values: Singles) -> Mask:
        values = np.where(values, values, np.nan)[:, None]
        return np.asarray((others >= values - _CLOSE) & (others <= values + _CLOSE))

    found, chance = equal(own), np.count_nonzero(equal(np.roll(own, 1))) / others.shape[1]
    return np.asarray(found & (found.sum(axis=0) > chance + 3 * math.sqrt(chance)))


def mostly_repeated(own: Singles, repeated: Mask) -> bool:
    return bool(repeated.any(axis=1).sum() >= MOST_DAYS * np.count_nonzero(own) > 0)


def _scaled(returns: NDArray[np.floating], level: float, unit: float) -> Singles:
    scaled = _in_units(returns, level, unit)
    scaled[~((scaled > _CLOSE) | (scaled < -_CLOSE))] = 0
    return scaled


def _in_units(returns: NDArray[np.floating], level: float, unit: float) -> Singles:
    with np.errstate(over="ignore"):
        scaled = np.divide(returns, np.float64(unit), out=np.empty(returns.shape, np.float32))
    scaled -= level / unit
    return np.asarray(np.clip(scaled, -_LARGEST, _LARGEST, out=scaled))


def _flat_levels(own: Singles, seen: Singles) -> tuple[float, float]:
    """What each side would earn out of the market. A fee or a risk-free rate takes that below zero."""
    long, short = _spike(own - seen, _FEE_STEPS), _spike(own + seen, _FEE_STEPS)
    if long is not None and short is not None:
        return (short + long) / 2, (short - long) / 2
    flat = _spike(seen, _FEE_STEPS) or 0
    return (long or 0) + flat if short is None else short - flat, flat


def _spike(values: Singles, steps: int) -> float | None:
    """The value near zero that comes up on some days more than those around it do, if any does."""
    day, trial = np.nonzero(np.abs(values) < steps * _CLOSE)
    near = values[day, trial]
    bins, met = (
        np.rint(near / _CLOSE).astype(np.intp) + steps,
        np.zeros((len(values), 2 * steps + 1), np.bool_),
    )
    met[day, bins] = True
    share = np.count_nonzero(met, axis=0) / len(values)
    around = np.maximum(np.roll(share, 3), np.roll(share, -3))
    excess = share - around - 4 * np.sqrt(around * (1 - around) / len(values))
    return float(np.median(near[bins == excess.argmax()])) if excess.max() > SOME_DAYS else None


def _originals(seen: Singles) -> Mask:
    """Rules that trade one market all repeat its returns, and only the first is a source."""
    sizes, trials = np.rint(np.abs(seen) / _CLOSE), np.arange(seen.shape[1])
    uniques = (np.unique(day, return_index=True, return_inverse=True) for day in sizes)
    firsts = np.array([first[group] for _, first, group in uniques])
    pairs, counts = np.unique(
        (trials * len(trials) + firsts)[(firsts != trials) & (sizes > 0)], return_counts=True
    )
    # A trial meets many others by chance, but each of them on few days.
    copied = np.bincount(pairs // len(trials), counts * (counts > 2), len(trials))
    return np.asarray(copied < (1 - MOST_DAYS) * np.count_nonzero(sizes, axis=0))


def _in_steps(one: Singles, other: Singles) -> bool:
    """Whether they differ by a few ratios, as positions of a few sizes in one market do."""
    both = (one != 0) & (other != 0)
    ratios = np.rint(np.log(np.abs(one[both] / other[both])) / _CLOSE)
    ratios = ratios[np.abs(ratios) > 1]
    return len(np.unique(ratios)) <= MOST_DAYS * len(ratios) / 2
