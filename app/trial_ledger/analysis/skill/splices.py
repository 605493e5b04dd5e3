"""Trials spliced from earlier ones, each on the days on which it did best, as by regime or by season.

Those choices were never logged as trials, but the splice repeats its sources' returns, which shows them.
"""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.course import bar
from trial_ledger.analysis.skill.sources import SOME_DAYS, find_sources, mostly_repeated, repeats, some_of

_MOST_SOURCES, _MOST_SPLICES, _MOST_SPELLS = 2_000, 32, 3_000
_MOST_REGIMES = 12  # as the months are
_HINDSIGHT = 0.8  # of what the best source of each piece would have scored


def splice_bar(columns: Columns, trials: Indices, noise: Singles) -> float:
    """Luck's bar if each draw picks its own best source for each piece. Zero if the best is no such splice.

    `trials` are in run order, and `noise` has shape (rows, draws).
    """
    ranked, matrix = np.argsort(-columns.score[trials], kind="stable"), columns.matrix
    if not (sources := find_sources(matrix, trials[ranked[0]], trials[: min(ranked[0], _MOST_SOURCES)])):
        return 0.0
    reached = []
    for trial in np.setdiff1d(trials[ranked[:_MOST_SPLICES]], sources.trials, assume_unique=True):
        if (draws := _replay(sources.scaled(matrix[:, trial]), sources.returns, noise)) is not None:
            reached.append(draws)
        elif not reached:
            return 0.0
    return bar(np.max(reached, axis=0))


def _replay(own: Singles, sources: Singles, noise: Singles) -> Floats | None:
    """The trial's score in each draw, or None unless it is a splice made with hindsight."""
    if (held := _held(own, sources)) is None:
        return None
    spliced, options = held >= 0, sources.shape[1]
    spells = held.copy()
    spells[spliced] = np.cumsum(np.diff(held[spliced], prepend=-1) != 0)
    # A source was chosen afresh for each spell, or else once for each regime.
    ways = [(spells, spells.max() * options / (options - 1))] if spells.max() <= _MOST_SPELLS else []
    ways.append((held, _regimes(len(np.unique(held[spliced])), options)))
    reached = []
    for piece, choices in ways:
        real = _best_splice(own, sources, piece, np.ones((len(own), 1), np.float32))
        if own.sum() / np.linalg.norm(own) >= _HINDSIGHT * real[0]:
            days = some_of(len(own), len(noise))
            draws = _best_splice(own[days], sources[days], piece[days], noise)
            # Choosing gains as the root of the number of choices, if their pieces are of one size.
            shown = np.sqrt(np.bincount(piece[days] + 1)[1:] / (spliced[days].sum() or 1)).sum()
            reached.append(draws + (math.sqrt(choices) / max(float(shown), 1) - 1) * draws.mean())
    return max(reached, key=bar, default=None)


def _held(own: Singles, sources: Singles) -> Indices | None:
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


def _best_splice(own: Singles, sources: Singles, piece: Indices, histories: Singles) -> Floats:
    """Its score in each history, with that history's best source on each piece. -1 marks days of none."""
    reached, order = own[piece < 0] @ histories[piece < 0], np.argsort(piece)
    for days in np.split(order, np.flatnonzero(np.diff(piece[order], prepend=-1)))[1:]:
        lengths = np.linalg.norm(sources[days], axis=0)
        scores = sources[days].T @ histories[days] / np.where(lengths, lengths, 1)[:, None]
        reached += np.linalg.norm(own[days]) * scores.max(axis=0)
    return np.asarray(reached / (np.linalg.norm(own) or 1), np.float64)


def _regimes(pieces: int, sources: int) -> float:
    """Regimes that chose the same source look like one piece. So many would show about that many."""
    most = max(_MOST_REGIMES, 3 * pieces)
    if pieces == sources:
        return most
    return min(math.log1p(-(pieces + 0.5) / sources) / math.log1p(-1 / sources), most)
