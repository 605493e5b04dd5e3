"""Weighs a search's clues into the gain that it owes to following its results.

A few small networks each give a weight to every replay's gain and to every sign of an edge.
`python -m benchmarks.verdict.calibration` fits them to simulated searches and writes gauge.npz. Run it again
after any change to the clues.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.domains import Mask
from trial_ledger.analysis.skill.columns import Singles
from trial_ledger.analysis.skill.course import Clues

FILE = files(__package__) / "gauge.npz"
REPLAYS = [
    f"{each}_gain" for each in ("climb", "unordered", "blend", "chain", "makeup", "wide_blend", "promise")
]
# The networks disagree most on searches unlike those that they met. The wider their spread, the more
# of it is added: this many standard deviations, at a spread of this many standard errors.
_SPREADS, _CAUTION = (0.4, 1.0), (0.1, 1.5)
# Few simulated searches gain more than this, and the error grows with the gain.
_RARE_GAIN, _RARE_MARGIN = 8, 0.2
_STRONGEST_SIGN = 3.5
# Signs speak of the whole search. Whatever they say, the best trial must about match the usual best of luck.
MOST_CREDIT = 1.2
# Surprises that lie this much more among near copies than among new trials come from costs, and earn none.
_COSTS = 1.5, 2.5


@dataclass(frozen=True)
class Networks:
    names: NDArray[np.str_]  # of the clues
    ranges: Singles  # (4, clues): the lowest, highest, mean and standard deviation in the simulations
    first: Singles  # each layer has shape (networks, inputs + 1, outputs), and its last row is the bias
    second: Singles
    last: Singles

    def inputs(self, clues: Singles, declared: Mask, with_signs: Mask) -> tuple[Singles, Singles]:
        """For each row of clues, what the networks read, and the terms that they weigh."""
        low, high, mean, deviation = self.ranges
        is_sign = are_signs(self.names)
        scaled = np.arcsinh((np.clip(clues, low, high) - mean) / deviation) * (with_signs[:, None] | ~is_sign)
        replays = np.maximum(clues[:, np.isin(self.names, REPLAYS)], 0)
        signs = np.clip(clues[:, is_sign], -_STRONGEST_SIGN, _STRONGEST_SIGN) * with_signs[:, None]
        return np.c_[scaled, with_signs, declared], np.c_[np.ones(len(clues), np.float32), replays, signs]

    def layers(self, inputs: Singles) -> tuple[Singles, Singles, Singles]:
        """What each layer puts out, with shape (networks, rows, outputs)."""
        first = np.tanh(inputs @ self.first[:, :-1] + self.first[:, -1:])
        second = np.tanh(first @ self.second[:, :-1] + self.second[:, -1:])
        return first, second, second @ self.last[:, :-1] + self.last[:, -1:]

    def gains(self, clues: Singles, declared: Mask, with_signs: Mask) -> Singles:
        inputs, terms = self.inputs(clues, declared, with_signs)
        each = np.vecdot(self.layers(inputs)[-1], terms)
        spread = np.maximum(each, 0).std(axis=0)
        gain = each.mean(axis=0) + np.interp(spread, _SPREADS, _CAUTION) * spread
        return np.asarray(np.maximum(gain, 0) + _RARE_MARGIN * np.maximum(gain - _RARE_GAIN, 0))


def are_signs(names: NDArray[np.str_]) -> Mask:
    return np.strings.find(names, "_edge") >= 0


def fitted_gains(clues: Clues, *, declared: bool) -> tuple[float, float]:
    """In standard errors: without the signs of an edge, and net of them.

    To declare a search adaptive never lowers either.
    """
    networks = _networks()
    rows = np.array([[clues[name] for name in networks.names.tolist()]] * 4, np.float32)
    gains = networks.gains(rows, np.array([False, declared] * 2), np.repeat([False, True], 2))
    gross, net = gains.reshape(2, 2).max(axis=1).tolist()
    among_copies = clues["spread_edge"] - clues["spread_edge_novel"]
    return gross, max(net, gross - float(np.interp(among_copies, _COSTS, (MOST_CREDIT, 0))))


@cache
def _networks() -> Networks:
    with FILE.open("rb") as file:
        return Networks(**np.load(file))
