"""Trials spliced from earlier ones, each on the days on which it did best, as by regime or by season.

Those choices were never logged as trials, but the splice repeats its sources' returns, which shows them.
"""

import math

import numpy as np

from trial_ledger.analysis.blocks import Matrix
from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.course import bar

_GLANCE, _MOST_SOURCES, _MOST_SPLICES = 48, 2_000, 32  # days for a first look, and trials
# Costs change the days of a switch, and rounding makes a few returns equal by chance.
_MOST_DAYS, _SOME_DAYS = 0.7, 0.1
_MOST_REGIMES = 12  # as the months are
_HINDSIGHT = 0.8  # of what the best source of each piece would have scored


def splice_bar(columns: Columns, trials: Indices, noise: Singles) -> float:
    """Luck's bar if each draw picks its own best source for each piece. Zero if the best is no such splice.

    `trials` are in run order, and `noise` has shape (rows, draws).
    """
    ranked, matrix = np.argsort(-columns.score[trials], kind="stable"), columns.matrix
    sources = _sources(matrix, trials[ranked[0]], trials[: min(ranked[0], _MOST_SOURCES)])
    reached = []
    for trial in trials[ranked[:_MOST_SPLICES]] if sources.size else ():
        if (draws := _replay(np.nan_to_num(matrix[:, trial]), sources, noise, columns.stride)) is not None:
            reached.append(draws)
        elif not reached:
            break
    return bar(np.max(reached, axis=0)) if reached else 0.0


def _sources(matrix: Matrix, best: int, earlier: Indices) -> Matrix:
    """The returns of the trials that repeat none before them, if the best trial mostly repeats those."""
    active = np.flatnonzero(np.abs(matrix[:, best]) > 0)
    days = active[:: len(active) // _GLANCE + 1]
    seen, own = matrix[np.ix_(days, earlier)], matrix[days, best, None]
    if (np.abs(seen) == np.abs(own)).any(axis=1).mean() < _MOST_DAYS:
        return np.empty(0)
    # Rules that trade one market all repeat its returns, and count as one source.
    firsts = [first[size > 0] for size, first in (np.unique(day, return_index=True) for day in np.abs(seen))]
    original = np.bincount(np.concatenate(firsts), minlength=len(earlier)) >= _MOST_DAYS * len(days)
    original[original] = [not _in_steps(each, own[:, 0]) for each in seen.T[original]]
    sources = np.nan_to_num(matrix[:, earlier[original]])
    sold_short = (seen[:, original] == -own).any(axis=1).mean() > _SOME_DAYS
    return np.hstack([sources, -sources]) if sold_short else sources


def _in_steps(one: Matrix, other: Matrix) -> bool:
    """Whether they differ by a few ratios, as positions of a few sizes in one market do."""
    ratios = np.abs(one / other).round(4)
    ratios = ratios[(ratios > 0) & (ratios != 1)]
    return len(np.unique(ratios)) <= _MOST_DAYS * len(ratios)


def _replay(own: Matrix, sources: Matrix, noise: Singles, stride: int) -> Floats | None:
    """The trial's score in each draw, or None unless it is a splice made with hindsight."""
    repeats = (sources == own[:, None]) & (own != 0)[:, None]
    spliced, most_first = repeats.any(axis=1), np.argsort(-repeats.sum(axis=0), kind="stable")
    # To time one source, long or short, is no splice.
    others = spliced & (np.abs(sources[:, most_first[0]]) != np.abs(own))
    if spliced.sum() < _MOST_DAYS * np.count_nonzero(own) or others.sum() <= _SOME_DAYS * spliced.sum():
        return None
    piece = np.where(spliced, repeats[:, most_first].argmax(axis=1), -1)
    real = _best_splice(own, sources, piece, np.ones((len(own), 1), np.float32))
    if own.sum() / np.linalg.norm(own) < _HINDSIGHT * real[0]:
        return None
    draws = _best_splice(own[::stride], sources[::stride], piece[::stride], noise)
    # Choosing gains as the root of the number of choices.
    pieces = len(np.unique(piece[spliced]))
    return np.asarray(draws + (math.sqrt(_choices(pieces, sources.shape[1]) / pieces) - 1) * draws.mean())


def _best_splice(own: Matrix, sources: Matrix, piece: Indices, histories: Singles) -> Floats:
    """Its score in each history, with that history's best source on each piece. -1 marks days of none."""
    reached = own[piece < 0] @ histories[piece < 0]
    for days in (piece == each for each in np.unique(piece[piece >= 0])):
        lengths = np.linalg.norm(sources[days], axis=0)
        scores = sources[days].T @ histories[days] / np.where(lengths, lengths, 1)[:, None]
        reached += np.linalg.norm(own[days]) * scores.max(axis=0)
    return np.asarray(reached / (np.linalg.norm(own) or 1), np.float64)


def _choices(pieces: int, sources: int) -> float:
    """Regimes that chose the same source look like one piece. So many would show about that many."""
    most = max(_MOST_REGIMES, 2 * pieces)
    if pieces == sources:
        return most
    return min(math.log1p(-(pieces + 0.5) / sources) / math.log1p(-1 / sources), most)
