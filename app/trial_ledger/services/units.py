"""Refuses series in another unit than their field's, which would pass as an inflated or ruined trial."""

import numpy as np

from trial_ledger.analysis.domains import Floats
from trial_ledger.errors import InvalidInput

ENOUGH_PERIODS = 10
USUAL_MOVE = 0.1


def require_fractions(field: str, returns: Floats, *, of_trial: bool = False) -> None:
    """A real ruin is one loss of 100% among ordinary periods. Only a trial has `equity` and a status."""
    lowest = returns[returns.argmin()]  # min() takes thrice as long to start
    if lowest > USUAL_MOVE and len(returns) >= ENOUGH_PERIODS:
        remedy = "A trial's account values go in `equity`." if of_trial else "In pandas: prices.pct_change()."
        raise InvalidInput(
            f"{field}: Every period gains over {USUAL_MOVE:.0%}, so these look like prices or account "
            f"values. Send returns as fractions, where 0.01 is 1%. {remedy}"
        )
    if lowest > -1:
        return
    moves = np.abs(returns[returns != 0])
    if len(moves) >= ENOUGH_PERIODS and np.median(moves) > USUAL_MOVE:
        remedy = ' For a real ruin, send status "ruined".' if of_trial else ""
        raise InvalidInput(
            f"{field}: A period loses 100% or more and most move by over {USUAL_MOVE:.0%}, so these look "
            f"like percentages or money. Send fractions, where 0.01 is 1%.{remedy}"
        )


def require_account_values(equity: Floats) -> None:
    if equity.max() < 1 and equity.min() < 0:
        raise InvalidInput(
            "equity: It goes below zero and never reaches 1, so these look like returns. Send them as "
            "`returns`, or add 1 to a cumulative return."
        )
