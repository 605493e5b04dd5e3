"""How the Sharpe ratio depends on the parameters: which matter, and whether the best is on a plateau."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np
import orjson

from trial_ledger.analysis.domains import Floats, require
from trial_ledger.reporting.family import Family
from trial_ledger.reporting.trials import Indices, codes
from trial_ledger.schemas.figures import Plateau

_MOST_CELLS = 8_000_000
_MOST_PARAMETERS = 64
_SHOWN_PARAMETERS = 12
_INFLUENCE_BINS = 10
_LEAST_TRIALS = 5
_PLATEAU = 0.5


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
        varied.sort(key=lambda parameter: -_influence(parameter, sharpes))
        return cls(varied, sharpes, int(np.searchsorted(members, subject)))

    def plateau(self) -> Plateau:
        own = float(self.sharpes[self.subject])
        require(
            any(parameter.numeric for parameter in self.parameters) and len(self.sharpes) >= _LEAST_TRIALS,
            f"It needs {_LEAST_TRIALS} trials that differ in a numeric parameter. Log each trial's params.",
        )
        require(own > 0, "The trial's Sharpe ratio is not above zero, so it has nothing to keep.")
        distances = np.zeros(len(self.sharpes))
        for parameter in self.parameters:
            distances += np.square(self._offsets(parameter))
        others = np.flatnonzero(distances > 0)
        nearest = min(2 * len(self.parameters), 8, len(others))
        reach = np.partition(distances[others], nearest - 1)[nearest - 1]
        neighbours = self.sharpes[others[distances[others] <= reach * (1 + 1e-9)]]
        median = float(np.median(neighbours))
        retention = median / max(own, 1e-12)
        level = retention >= _PLATEAU
        summary = (
            f"Its {len(neighbours):,} nearest trials have a median Sharpe of {median:.2f} "
            + f"against its {own:.2f}, "
            + ("so it sits on a plateau." if level else "so it is a spike: a small change loses most of it.")
        )
        return Plateau(
            shape="plateau" if level else "spike",
            neighbours=len(neighbours),
            neighbour_sharpe=median,
            retention=retention,
            parameters=[parameter.name for parameter in self.parameters[:_SHOWN_PARAMETERS]],
            summary=summary,
        )

    def _offsets(self, parameter: Parameter) -> Floats:
        """Steps from the subject's value, so that a grid's neighbours are one step away on every axis."""
        steps = parameter.positions - parameter.positions[self.subject]
        if not parameter.numeric:
            return np.where(steps, 2.0, 0.0)
        # A random search has more values on an axis than a grid of its size would.
        scattered = math.prod(len(each.values) for each in self.parameters) > 4 * len(self.sharpes)
        side = max(len(self.sharpes) ** (1 / len(self.parameters)), 2)
        return np.asarray(steps / (max(len(parameter.values) / side, 1) if scattered else 1))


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


def _influence(parameter: Parameter, sharpes: Floats) -> float:
    """The variance of the Sharpes that the parameter explains, less what as many random groups would."""
    bins = parameter.bins(_INFLUENCE_BINS)
    counts, totals = np.bincount(bins), np.bincount(bins, sharpes - sharpes.mean())
    return float((totals**2 / np.maximum(counts, 1)).sum() - (len(counts) - 1) * sharpes.var())
