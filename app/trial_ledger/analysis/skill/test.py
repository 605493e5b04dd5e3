"""The skill test on a matrix of returns."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trial_ledger.errors import InvalidInput


@dataclass(frozen=True)
class SkillTest:
    p_value: float
    search: Literal["fixed", "adaptive"]
    draws: int
    chasing_p_value: float | None
    t: float
    luck: NDArray[np.float64]


def skill_test(returns: ArrayLike, *, search: str | None = None, subject: int | None = None) -> SkillTest:
    """Bootstrap p-value of the best column of `returns`, shape (periods, trials)."""
    matrix = np.asarray(returns, dtype=np.float32)
    if matrix.ndim != 2 or len(matrix) < 2:
        raise InvalidInput("Pass returns of shape (periods >= 2, trials).")
    matrix = np.nan_to_num(matrix)
    live = np.ptp(matrix, axis=0) > 0
    scale = np.where(live, matrix.std(0), np.inf)
    t = matrix.mean(0) / scale * np.sqrt(len(matrix))
    unit = (matrix - matrix.mean(0)) / scale / np.float32(np.sqrt(len(matrix)))
    noise = np.random.default_rng(0).standard_normal((999, len(matrix)), dtype=np.float32)
    luck = np.sort((noise @ unit).max(1)).astype(np.float64)
    best = float(t.max() if subject is None else t[subject])
    p_value = float(1 + (luck >= best).sum()) / 1000
    return SkillTest(p_value, "adaptive" if search == "adaptive" else "fixed", 999, None, best, luck)
