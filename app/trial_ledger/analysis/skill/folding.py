"""Replays a search's comparisons in histories with no skill.

The search preferred trial A to trial B, and went on from A. In a draw where B scores more, the draw's noise
is reflected in the mirror that swaps the two. Whatever the search built on A is then built on the draw's
own winner. A reflection keeps lengths, so no draw gains more than the trials' span holds.
"""

from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles

_SAME = 1e-4
_BLOCK = 160


@dataclass(frozen=True)
class Folded:
    """Arrays have one row a comparison, but for `best`."""

    winners: Indices
    losers: Indices
    upsets: Singles  # (comparisons, draws): the loser's score less the winner's, when they were compared
    shifts: Singles  # the draw's noise moved by this times (winner - loser)
    best: Singles  # (draws,)


def fold(scores: Floats, gram: Singles, draws: Singles, keep: int = 1) -> Folded:
    """Replay a search that keeps its `keep` best trials in order.

    `gram`, shape (trials, trials), holds the correlations and `draws`, shape (trials, draws), the scores
    of the same trials in histories with no skill.
    """
    winners, losers, kept = _comparisons(scores.tolist(), keep)
    distance = 1 - gram[winners, losers]
    scale = np.where(distance > _SAME, 1 / np.maximum(distance, _SAME), 0).astype(np.float32)
    mirrors = gram[losers] - gram[winners]
    effects = mirrors[:, losers] - mirrors[:, winners]
    upsets = draws[losers] - draws[winners]
    shifts = np.empty_like(upsets)
    for step, (upset, shift) in enumerate(zip(upsets, shifts, strict=True)):
        upset -= effects[step, :step] @ shifts[:step]
        np.maximum(upset, 0, out=shift)
        shift *= scale[step]
    best = (draws[kept] - mirrors[:, kept].T @ shifts).max(axis=0)
    return Folded(winners, losers, upsets, shifts, best)


def fold_long(columns: Columns, trials: Indices, noise: Singles) -> tuple[Singles, Singles]:
    """Each draw's best score without and with the replay of the leader, in time linear in the trials."""
    draws = noise.shape[1]
    both, leader = np.hstack([noise, noise]), trials[:1]
    plain = best = np.full(draws, -np.inf, np.float32)
    for start in range(1, len(trials), _BLOCK):
        block = np.concatenate([leader, trials[start : start + _BLOCK]])
        unit = columns.unit(block)
        scores = unit @ both
        folded = fold(columns.score[block], unit @ unit.T, scores[:, draws:])
        both[:, draws:] += (unit[folded.winners] - unit[folded.losers]).T @ folded.shifts
        plain, best = np.maximum(plain, scores[:, :draws].max(axis=0)), folded.best
        leader = block[[columns.score[block].argmax()]]
    return plain, best


def leaders(scores: Floats | Singles) -> Indices:
    """The best trial up to and including each one, along the first axis. The earliest wins a tie."""
    best = np.maximum.accumulate(scores)
    rose = np.concatenate([np.ones_like(scores[:1], np.bool_), best[1:] > best[:-1]])
    return np.asarray(np.maximum.accumulate((rose.T * np.arange(len(scores))).T))


def _comparisons(scores: list[float], keep: int) -> tuple[Indices, Indices, list[int]]:
    """Those that insert each trial among the best so far, and the best at the end."""
    kept, pairs = [0], []
    for trial in range(1, len(scores)):
        rank = sum(scores[other] >= scores[trial] for other in kept)
        kept.insert(rank, trial)
        places = [*range(rank - 1, -1, -1), *range(rank, len(kept) - 1)]
        pairs += [(kept[place], kept[place + 1]) for place in places]
        del kept[keep:]
    winners, losers = np.array(pairs, np.intp).T
    return winners, losers, kept
