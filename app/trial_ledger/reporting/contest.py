"""The trials that a verdict weighs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Contest:
    """Every logged trial that counts, in the order in which they ran. Arrays have one item a trial."""

    sharpe: NDArray[np.float64]  # annualised; NaN if none
    observations: NDArray[Any]  # NaN or 0 if unknown
    periods_per_year: NDArray[np.float64]  # NaN if unknown
    skew: NDArray[np.float64]  # NaN if unknown
    kurtosis: NDArray[np.float64]  # 3 for a normal; NaN if unknown
    eligible: NDArray[np.bool_]  # may be the best
    family: NDArray[np.integer[Any]]
    search: Sequence[str | None]  # as declared: "fixed", "adaptive" or None
    params: Sequence[Mapping[str, Any]]
    returns: NDArray[np.floating[Any]] | None  # aligned excess returns (periods, columns), NaN where none
    column: NDArray[np.integer[Any]]  # each trial's column of `returns`, or -1
    subject: int | None  # the trial that is judged; None if no trial can be the best
    declared: int = 0  # trials that were run but not logged
    budget: int | None = None  # a plan's trial budget
    benchmark: str | None = None
    over_series: bool = False  # whether the benchmark is more than a rate
    # By family, the declared trials that are not of the subject's. A family may have no logged trial.
    declared_elsewhere: Mapping[int, int] = field(default_factory=dict)
    unspent_elsewhere: int = 0  # of the budget, what the subject's family may not spend
    dated: NDArray[np.bool_] | bool = False  # whether its returns have timestamps

    @property
    def trials(self) -> int:
        """The number to allow for: as if the whole budget were spent, which makes watching safe."""
        return max(len(self.sharpe) + self.declared, self.budget or 0)

    @property
    def unspent(self) -> int:
        return self.trials - len(self.sharpe) - self.declared

    @cached_property
    def errors(self) -> NDArray[np.float64]:
        """Each trial's standard error of the annualised Sharpe."""
        return np.asarray(np.sqrt(self.periods_per_year / np.fmax(self.observations, 1)))

    @property
    def declared_by_subjects_family(self) -> int:
        return self.declared - sum(self.declared_elsewhere.values())

    @property
    def unspent_by_subjects_family(self) -> int:
        return self.unspent - self.unspent_elsewhere

    @property
    def subject_is_best(self) -> bool:
        return self.subject is not None and not (self.sharpe[self.eligible] > self.sharpe[self.subject]).any()
