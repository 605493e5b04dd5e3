"""The judged trial beside its rivals, as if they were a fixed list."""

import math

from trial_ledger.analysis.skill.columns import Columns, Indices
from trial_ledger.analysis.skill.shape import measure_shape


class Field:
    """`order` lists the columns that count, in run order. The subject is one of them, and varies."""

    def __init__(self, columns: Columns, subject: int, order: Indices) -> None:
        self.columns, self.subject = columns, subject
        self.trials = trials = order[columns.varies[order]]
        self.series = series = columns.series(subject)
        self.t = float(series.mean() / series.std(ddof=1)) * math.sqrt(len(series))

        clear = math.sqrt(2 * math.log(math.log(max(len(series), 100))))
        self.shape = measure_shape(columns, subject, trials[columns.score[trials] > -clear])
        self.spread = math.sqrt(max(self.shape.inflation, 1))  # of a score with no skill
        # Trials that clearly lose could not have won by luck, so they cost no power.
        self.rivals: Indices = trials[(columns.score[trials] > -clear * self.spread) | (trials == subject)]
