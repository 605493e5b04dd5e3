"""Finds blends of very many trials, whose ingredients no sample holds, in time linear in the trials."""

from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices, Singles
from trial_ledger.analysis.skill.course import LEAST_VARIANCE

# A blend of fewer trials than this shows in any sample. One of more may reach back over these shares of them.
_FEW, _REACHES = 40, np.array([1, 0.7, 0.5, 0.35, 0.25, 0.12])
_JUMPS, _DRAWS = 16, 8


@dataclass(frozen=True)
class Jumps:
    """The greatest rises of the best score, greatest first. Each is set beside a portfolio of the trials
    before it, weighted by their scores.
    """

    rise: Floats
    score: Floats
    foretold: Floats  # of the trial's score, by that portfolio
    by_luck: Floats  # the same, had the portfolio only done as well as one of those trials does with no skill


def greatest_jumps(columns: Columns, trials: Indices, scores: Floats, noise: Singles) -> Jumps:
    rises = np.diff(np.maximum.accumulate(scores))[_FEW:]
    places = np.argsort(-rises, kind="stable")[: min(np.count_nonzero(rises), _JUMPS)]
    if not len(places):
        return Jumps(*np.zeros((4, 1)))
    ends = places + _FEW + 1
    starts = np.ceil(ends[:, None] * (1 - _REACHES)).astype(np.intp)

    # Running sums at the edges of every window give all the portfolios from one pass over the trials.
    edges = np.unique(np.append(starts, ends))
    totals, squares = np.zeros((len(edges), 2 + _DRAWS, columns.rows)), np.zeros((len(edges), 2, 2 + _DRAWS))
    for edge in range(1, len(edges)):
        totals[edge], squares[edge], done = totals[edge - 1], squares[edge - 1], edges[edge - 1]
        for unit in columns.chunks(trials[done : edges[edge]]):
            weights = np.c_[np.ones(len(unit)), scores[done : done + len(unit)], unit @ noise[:, :_DRAWS]]
            totals[edge] += weights.T.astype(np.float32) @ unit
            squares[edge] += [weights.sum(axis=0), np.square(weights).sum(axis=0)]
            done += len(unit)

    first, last = np.searchsorted(edges, starts), np.searchsorted(edges, ends)[:, None]
    total, (plain, squared) = totals[last] - totals[first], np.moveaxis(squares[last] - squares[first], 2, 0)
    mean = plain[..., 1:] / plain[..., :1]
    portfolios = total[:, :, 1:] - mean[..., None] * total[:, :, :1]  # (jumps, reaches, histories, rows)
    lengths = np.sqrt(np.vecdot(portfolios, portfolios) + LEAST_VARIANCE)
    achieved = (squared[..., 1:] - mean * plain[..., 1:]) / lengths
    loadings = np.vecdot(portfolios[:, :, 0], columns.unit(trials[ends])[:, None]) / lengths[..., 0]
    foretold, by_luck = (
        np.maximum(loadings * each, 0).max(axis=1)
        for each in (achieved[..., 0], achieved[..., 1:].mean(axis=2))
    )
    return Jumps(rises[places], scores[ends], foretold, by_luck)
