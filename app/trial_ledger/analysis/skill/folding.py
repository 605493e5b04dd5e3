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
    """Each trial but the first is compared with the leader before it. Arrays have one row a comparison."""

    winners: Indices
    losers: Indices
    shifts: Singles  # (comparisons, draws): the draw's noise moved by this times (winner - loser)
    best: Singles  # (draws,)


def fold(scores: Floats, gram: Singles, draws: Singles) -> Folded:
    """Replay a search that goes on from its best trial.

    `gram`, shape (trials, trials), holds the correlations and `draws`, shape (trials, draws), the scores
    of the same trials in histories with no skill.
    """
    leader, later = leaders(scores), np.arange(1, len(scores))
    winners, losers = leader[1:], np.where(leader[1:] == later, leader[:-1], later)
    distance = 1 - gram[winners, losers]
    scale = np.where(distance > _SAME, 1 / np.maximum(distance, _SAME), 0).astype(np.float32)[:, None]
    mirrors = gram[losers] - gram[winners]
    effects = (mirrors[:, losers] - mirrors[:, winners]) * scale
    shifts = (draws[losers] - draws[winners]) * scale
    for step, shift in enumerate(shifts):
        np.maximum(shift - effects[step, :step] @ shifts[:step], 0, out=shift)
    return Folded(winners, losers, shifts, draws[leader[-1]] - mirrors[:, leader[-1]] @ shifts)


def fold_long(columns: Columns, trials: Indices, noise: Singles) -> tuple[Singles, Singles]:
    """Each draw's best score without and with the replay, in time linear in the trials."""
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
