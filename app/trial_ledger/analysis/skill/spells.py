"""Which source a splice holds on each day, and whether it took hindsight to choose them."""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d

from trial_ledger.analysis.skill.columns import Indices, Singles
from trial_ledger.analysis.skill.sources import SOME_DAYS, mostly_repeated, repeats

MOST_SPELLS = 3_000
_LEADING, _LEADING_ERRORS = 0.7, 3  # the share of sources beaten less that of those ahead, and its evidence


def held_sources(own: Singles, sources: Singles) -> Indices | None:
    """The source that it repeats on each day, and -1 on days of none. None if it is no splice."""
    repeated = repeats(own, sources)
    if not mostly_repeated(own, repeated):
        return None
    used = np.flatnonzero(repeated.any(axis=0))
    repeated, spliced = repeated[:, used], repeated.any(axis=1)
    # To time one source, long or short, is no splice.
    main = sources[:, used[repeated.sum(axis=0).argmax()]]
    if np.sum(spliced & ~repeats(np.abs(own), np.abs(main)[:, None])[:, 0]) <= SOME_DAYS * spliced.sum():
        return None
    # Where two are equal by chance, it held the one that it held on the days around.
    likely = uniform_filter1d(repeated.astype(np.float32), 7, axis=0) + repeated.mean(axis=0) / 7
    return np.where(spliced, used[(likely * repeated).argmax(axis=1)], -1)


def walks_forward(held: Indices, sources: Singles) -> bool:
    """Whether it switches to sources that led over some stretch before, which takes no hindsight."""
    days = np.flatnonzero(held >= 0)
    switches = days[1:][np.diff(held[days]) != 0][:MOST_SPELLS]
    used, places = np.unique(held[switches], return_inverse=True)
    if len(used) < 2:
        return False
    totals = np.cumsum(np.pad(sources[: switches[-1], used], ((1, 0), (0, 0))), axis=0)
    error = math.sqrt((len(used) ** 2 - 1) / 3 * len(switches))
    needed = max(_LEADING * (len(used) - 1) * len(switches), _LEADING_ERRORS * error)
    for stretch in np.geomspace(2, len(held) / 2, 24).astype(np.intp):
        past = totals[switches] - totals[np.maximum(switches - stretch, 0)]
        if np.sign(past[np.arange(len(past)), places, None] - past).sum() > needed:
            return True
    return False


def spells_won(held: Indices, sources: Singles) -> float:
    """The share of days in spells in which the source that was held had the best return or Sharpe."""
    days = np.flatnonzero(held >= 0)
    # A day that repeats none, as the first of a spell does after costs, goes with the next.
    used, held = np.unique(held[days[days.searchsorted(np.arange(days[-1] + 1))]], return_inverse=True)
    sources, starts = sources[: len(held), used], np.flatnonzero(np.diff(held, prepend=-1))
    sums, lengths = np.add.reduceat(sources, starts), np.sqrt(np.add.reduceat(sources**2, starts))
    own = np.arange(len(starts)), held[starts]
    # Compounding or costs may part two that are close.
    won = (sums[own] >= sums.max(axis=1) - 0.02 * lengths[own]) | (
        (sums / np.where(lengths, lengths, 1)).argmax(axis=1) == held[starts]
    )
    return float(np.average(won, weights=np.diff(starts, append=len(held))))
