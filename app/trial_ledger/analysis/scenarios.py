"""Other histories that a market could have had, made by drawing its bars in another order.

Politis and Romano (1994), "The Stationary Bootstrap", JASA 89(428), 1303-1313.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trial_ledger.errors import InvalidInput

Floats = NDArray[np.float64]
Method = Literal["bootstrap", "permutation"]

FEWEST_BARS = 3
_WITHIN_BAR = ("open", "high", "low", "vwap")
_AMOUNTS = ("volume", "open interest", "trades", "dividends", "stock splits", "capital gains")
_FIELD = re.compile(rf"\b({'|'.join((*_AMOUNTS, *_WITHIN_BAR, 'close'))})\b")
# Shuffling the same returns changes a Sharpe ratio in its last digits, which is still a tie.
_TIE = 1e-9


@dataclass(frozen=True)
class Market:
    """Bars as moves from the close before. Whole bars are drawn, so assets keep moving together."""

    moves: Floats  # (bars, columns). The first bar, and amounts such as volume, are as they were
    closes: NDArray[np.intp]  # for each column, that of its asset's close; -1 for an amount

    @classmethod
    def of(cls, values: Floats, names: Sequence[str]) -> Market:
        """`values`, shape (bars, columns), are oldest first. `names` tell OHLCV columns and their assets."""
        if len(values) < FEWEST_BARS:
            raise InvalidInput(f"prices: There are {len(values)} bars. Pass at least {FEWEST_BARS}.")
        closes = _closes(names)
        priced = closes >= 0
        if (bad := np.argwhere(~np.isfinite(values) | (priced & (values <= 0)))).size:
            bar, column = bad[0]
            raise InvalidInput(
                f"prices: Column {names[column]!r} is {values[bar, column]:g} at bar {bar}. Pass prices "
                "above zero, not returns, and drop or fill the bars that have none."
            )
        moves = values.copy()
        with np.errstate(over="ignore"):
            moves[1:, priced] /= values[:-1, closes[priced]]
        return cls(moves, closes)

    def block(self, method: Method, asked: float | None) -> float | None:
        """The mean length of a run of bars. The default leaves as many runs as each has bars."""
        if method == "permutation":
            if asked is not None:
                raise InvalidInput("block: A permutation has no blocks. Leave it out, or use bootstrap.")
            return None
        return asked or float(round(math.sqrt(len(self.moves))))

    def history(self, seed: int, number: int, block: float | None) -> Floats:
        """One history, shaped as the prices: a stationary bootstrap, or with no `block` a permutation."""
        generator, steps = np.random.default_rng([seed, number]), len(self.moves) - 1
        order = generator.permutation(steps) if block is None else _stationary(generator, steps, block)
        bars: Floats = self.moves[np.concatenate([[0], order + 1])]
        is_close = self.closes == np.arange(len(self.closes))
        within = (self.closes >= 0) & ~is_close
        with np.errstate(over="ignore", invalid="ignore"):
            bars[:, is_close] = bars[:, is_close].cumprod(axis=0)
            bars[1:, within] *= bars[:-1, self.closes[within]]
        if not (np.isfinite(bars).all() and bars[:, is_close].all()):
            raise InvalidInput("prices: Their jumps compound beyond floating point. Repair the bad prices.")
        return bars


def _stationary(generator: np.random.Generator, steps: int, block: float) -> NDArray[np.intp]:
    positions = np.arange(steps)
    run_began = np.maximum.accumulate(positions * (generator.random(steps) < 1 / block))
    return np.asarray((generator.integers(steps, size=steps)[run_began] + positions - run_began) % steps)


def _closes(names: Sequence[str]) -> NDArray[np.intp]:
    parsed = [_parse(name) for name in names]
    own = {asset: column for column, (asset, field) in enumerate(parsed) if field == "close"}
    if not own and not any(field in ("high", "volume") for _, field in parsed):
        # Each column is an asset, though it be Lowe's LOW.
        return np.arange(len(names))
    closes = np.full(len(names), -1)
    for column, (asset, field) in enumerate(parsed):
        if field == "close" or (field in _WITHIN_BAR and asset in own):
            closes[column] = column if field == "close" else own[asset]
        elif field in _WITHIN_BAR:
            raise InvalidInput(f"prices: Column {names[column]!r} has no close beside it. Add that column.")
        elif field is None:
            raise InvalidInput(
                f"prices: Column {names[column]!r} is no part of a bar. Compute indicators inside the "
                f"strategy. If it is another asset's price, name it '{names[column]} close'."
            )
    return closes


def _parse(name: str) -> tuple[str, str | None]:
    """The asset and the field. A ticker can be a field's name too, as in ('Close', 'LOW')."""
    text = name.replace("_", " ")
    found = list(_FIELD.finditer(text.lower()))
    if not found:
        return text, None
    field = min(reversed(found), key=lambda match: text[match.start() : match.end()].isupper())
    return (text[: field.start()] + text[field.end() :]).strip(" .-/:").lower(), field[0]


def permutation_p_value(observed: float, sharpes: Floats) -> float:
    """The rank of the real history among the shuffled ones. A failed run, NaN, counts as a better one."""
    worse = int((sharpes < observed - _TIE * max(abs(observed), 1)).sum())
    return (1 + len(sharpes) - worse) / (1 + len(sharpes))
