"""Finds a gradient optimiser by its probes, which change a trial too little to show in any correlation."""

import numpy as np

from trial_ledger.analysis.skill.columns import Columns, Indices

_SLIGHT = 0.01  # a change of score, in standard errors
_ROUNDING = 1e-12
_FEWEST, _MOST, _RUNS = 3, 300, 5
_MOST_PERIODS = 3_000


def probed_knobs(columns: Columns, trials: Indices) -> int:
    """The directions in a run of near copies, if the search then stepped along them. Otherwise 0."""
    moves = np.flatnonzero(np.abs(np.diff(columns.score[trials])) > _SLIGHT) + 1
    starts = np.concatenate([[0], moves[:-1]])
    runs = np.flatnonzero(moves - starts > _FEWEST)[:_RUNS]
    return max((_directions(columns, trials[starts[run] : moves[run] + 1]) for run in runs), default=0)


def _directions(columns: Columns, run: Indices) -> int:
    """`run` ends with the step that followed the probes."""
    periods = slice(None, None, -(-len(columns.matrix) // _MOST_PERIODS))
    returns = np.nan_to_num(columns.matrix[periods, np.r_[run[:-1][:_MOST], run[-1]]].astype(np.float64))
    returns /= np.maximum(np.abs(returns).sum(axis=0), 1e-300)
    probes, step = returns[:, 1:-1] - returns[:, :1], returns[:, -1] - returns[:, 0]
    sizes = np.abs(probes).sum(axis=0)
    probes = probes[:, sizes > _ROUNDING] / sizes[sizes > _ROUNDING]
    weights, _, rank, _ = np.linalg.lstsq(probes, step, rcond=1e-3)
    # Rounding errors span directions too, but only chance would put the step among them.
    chance = rank / len(returns)
    return int(rank) if np.sum((probes @ weights) ** 2) > (0.5 + chance / 2) * (step @ step) else 0
