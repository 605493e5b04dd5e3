"""How the Sharpe ratio depends on the parameters: which varied, and which matter."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np
import orjson

from trial_ledger.analysis.domains import Floats
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.trials import Indices, codes

_MOST_CELLS = 8_000_000
_MOST_PARAMETERS = 64
_INFLUENCE_BINS = 10


@dataclass(frozen=True)
class Parameter:
    name: str
    numeric: bool
    values: list[Any]  # the distinct ones: rising numbers, or text. None, for absent, comes last
    positions: Indices  # each trial's place in `values`

    def bins(self, most: int) -> Indices:
        """The positions, with neighbouring values pooled if there are more than `most`."""
        return self.positions if len(self.values) <= most else self.positions * most // len(self.values)


@dataclass(frozen=True)
class Landscape:
    """The subject and the trials that compare with it: those of its family and universe."""

    parameters: list[Parameter]  # those that varied, the most influential first
    sharpes: Floats
    subject: int

    @classmethod
    def around(cls, family: Family, subject: int) -> Landscape:
        trials = family.trials
        # A neighbour that never trades, or is ruined, has lost the result all the same.
        idle = (trials.status == "flat") | (trials.status == "constant") | (trials.status == "ruined")
        alike = (trials.family == trials.family[subject]) & (trials.universe == trials.universe[subject])
        members = np.flatnonzero(alike & (family.eligible | idle))
        sharpes = np.where(idle[members], 0.0, trials.sharpe[members])
        most = min(_MOST_PARAMETERS, max(_MOST_CELLS // len(members), 8))
        varied = [each for each in _parameters(trials.params[members].tolist(), most) if len(each.values) > 1]
        varied.sort(key=lambda parameter: -influence(parameter, sharpes))
        return cls(varied, sharpes, int(np.searchsorted(members, subject)))


def _parameters(params: list[dict[str, Any]], most: int, prefix: str = "") -> Iterator[Parameter]:
    """One for each of the commonest keys. Nested objects give dotted names."""
    for key, _ in Counter(chain.from_iterable(params)).most_common(most):
        column = list(map(dict.get, params, repeat(key)))
        kinds = set(map(type, column)) - {type(None)}
        if kinds == {dict}:
            yield from _parameters([each or {} for each in column], max(most // 4, 1), f"{prefix}{key}.")
        elif kinds <= {int, float}:
            numbers, positions = np.unique(np.array(column, np.float64), return_inverse=True)
            values = [None if np.isnan(numbers[-1]) else numbers[-1].item()]
            yield Parameter(prefix + key, True, numbers[:-1].tolist() + values, positions)
        else:
            texts = column if kinds == {str} else [_text(each) for each in column]
            positions, values = codes(np.array(texts, object))
            yield Parameter(prefix + key, False, values, positions)


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()


def influence(parameter: Parameter, sharpes: Floats) -> float:
    """The variance of the Sharpes that the parameter explains, less what as many random groups would."""
    bins = parameter.bins(_INFLUENCE_BINS)
    counts, totals = np.bincount(bins), np.bincount(bins, sharpes - sharpes.mean())
    return float((totals**2 / np.maximum(counts, 1)).sum() - (len(counts) - 1) * sharpes.var())
