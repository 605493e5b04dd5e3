"""The judged trial beside its rivals, as if they were a fixed list."""

import math
from functools import cached_property

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.skill.columns import Columns, Indices
from trial_ledger.analysis.skill.draws import best_scores
from trial_ledger.analysis.skill.odds import Odds
from trial_ledger.analysis.skill.shape import measure_shape

_MARKED = math.log(1.3)  # of the long-run variance over that of one period
_BLOCK, _FEWEST_BLOCKS = 2, 60  # a block is twice that ratio long


class Field:
    """`order` lists the columns that count, in run order. The subject is one of them, and varies.

    `kin` lists those of its family.
    """

    def __init__(self, columns: Columns, subject: int, order: Indices, kin: Indices | None = None) -> None:
        self.columns, self.subject = columns, subject
        self.trials = trials = order[columns.varies[order]]
        self.series = series = columns.series(subject)
        self.t = float(series.mean() / series.std(ddof=1)) * math.sqrt(len(series))

        clear = math.sqrt(2 * math.log(math.log(max(len(series), 100))))
        peers = trials[columns.score[trials] > -clear]
        # A larger family with tamer returns must not hide what flatters the subject's own.
        groups = [peers] if kin is None or len(kin) == len(order) else [peers, np.intersect1d(peers, kin)]
        shapes = (measure_shape(columns, subject, each) for each in groups)
        self.shape = min(
            shapes, key=lambda shape: float(Odds(len(series), shape).score(np.array(abs(self.t))))
        )
        # Trials that clearly lose could not have won by luck, so they cost no power.
        losing = -clear * self.shape.spread
        self.rivals: Indices = trials[(columns.score[trials] > losing) | (trials == subject)]

    def draws(self, rivals: Indices, batches: range) -> Floats:
        """Luck's best among some of the rivals. A score that allows for crashes is normal already."""
        return best_scores(self.columns, rivals, batches, normal=bool(self.shape.crashes))

    @cached_property
    def best_scores(self) -> Floats:
        """The first batch of draws among all the rivals."""
        return self.draws(self.rivals, range(1))

    @cached_property
    def long_run(self) -> tuple[Columns, float]:
        """The columns and the spread for a replay.

        Where returns depend on earlier ones, trials' scores are related as their sums over blocks are.
        """
        inflation = self.shape.inflation
        stride = min(math.ceil(_BLOCK * max(inflation, 1 / inflation)), len(self.series) // _FEWEST_BLOCKS)
        if abs(math.log(inflation)) < _MARKED or stride <= self.columns.stride:
            return self.columns, self.shape.spread
        return Columns(self.columns.matrix, stride), math.sqrt(inflation)
