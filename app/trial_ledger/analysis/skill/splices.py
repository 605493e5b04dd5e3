"""Trials spliced from earlier ones, each on the days on which it did best, as by regime or by season.

Those choices were never logged as trials, but the splice repeats its sources' returns, which shows them.
"""

import math

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.course import bar
from trial_ledger.analysis.skill.sources import find_sources, some_of
from trial_ledger.analysis.skill.spells import MOST_SPELLS, held_sources, spells_won, walks_forward

_MOST_SOURCES, _MOST_SPLICES, _MOST_CELLS = 2_000, 32, 3_000_000
_MOST_LEAPS, _LEAP = 2, 0.5  # rises of the best score, in standard errors
_BUILT_ON = 0.5  # correlation
_MOST_REGIMES = 12  # as the months are
_HINDSIGHT = 0.8  # of what the best source of each piece would have scored
_SPELLS_WON = 0.97  # share of days. A real edge in timing loses some spells, and hindsight none.


def splice_bar(columns: Columns, trials: Indices, noise: Singles) -> float:
    """Luck's bar if each draw picks its own best source for each piece. Zero if no trial that is the best,
    or raised the best score far, is such a splice.

    `trials` are in run order, and `noise` has shape (rows, draws).
    """
    scores = columns.score[trials]
    rises, best = np.diff(np.maximum.accumulate(scores), prepend=scores[0]), int(scores.argmax())
    leaps = [place for place in np.argsort(-rises)[:_MOST_LEAPS].tolist() if rises[place] > _LEAP]
    for place in dict.fromkeys([best, *leaps]):
        if place > 1 and (found := _bar_of(columns, trials, place, noise)):
            # Steps that went on from a splice can't make up for its own lack of an edge.
            alike = columns.correlations(trials[best], trials[: place + 1])
            built_on = alike[-1] > max(_BUILT_ON, alike[:-1].max())
            return float(found + built_on * (scores[best] - scores[place]))
    return 0.0


def _bar_of(columns: Columns, trials: Indices, place: int, noise: Singles) -> float:
    """For the trial at that place, and the best of the other splices of its sources."""
    matrix, first = columns.matrix, trials[place]
    if not (sources := find_sources(matrix, first, trials[: min(place, _MOST_SOURCES)])):
        return 0.0
    ranked = trials[np.argsort(-columns.score[trials], kind="stable")]
    others = np.setdiff1d(ranked, [first, *sources.trials], assume_unique=True)
    reached = []
    for trial in first, *others[: np.clip(_MOST_CELLS // sources.returns.size, 1, _MOST_SPLICES)]:
        if (draws := _replay(sources.scaled(matrix[:, trial]), sources.returns, noise)) is not None:
            reached.append(draws)
        elif not reached:
            return 0.0
    return bar(np.max(reached, axis=0))


def _replay(own: Singles, sources: Singles, noise: Singles) -> Floats | None:
    """The trial's score in each draw, or None unless it is a splice made with hindsight."""
    if (held := held_sources(own, sources)) is None or walks_forward(held, sources):
        return None
    spliced, options = held >= 0, sources.shape[1]
    spells = held.copy()
    spells[spliced] = np.cumsum(np.diff(held[spliced], prepend=-1) != 0)
    # A source was chosen afresh for each spell, or else once for each regime.
    ways = []
    if spells.max() <= MOST_SPELLS and spells_won(held, sources) >= _SPELLS_WON:
        ways.append((spells, spells.max() * options / (options - 1)))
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
