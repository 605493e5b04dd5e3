"""Series that are in another unit than their field's, and would pass as a ruined or an inflated trial."""

from contextlib import suppress

import numpy as np

from trial_ledger.analysis.calendar import infer_periods_per_year
from trial_ledger.client.series import Floats, Times
from trial_ledger.errors import InvalidInput

ENOUGH_PERIODS = 10
USUAL_MOVE = 0.1
# Conventions for one calendar differ by less: 365 days against 252.
RATE_FACTOR = 3


def require_fractions(field: str, returns: Floats) -> None:
    """For returns with a loss of 100% or more. A real ruin is one such period among ordinary ones."""
    moves = np.abs(returns[np.abs(returns) > 0])
    if len(moves) >= ENOUGH_PERIODS and np.median(moves) > USUAL_MOVE:
        raise InvalidInput(
            f"{field}: A period loses 100% or more and most move by over {USUAL_MOVE:.0%}, so these look "
            "like percentages or money. Pass fractions, where 0.01 is 1%. For a real ruin, add "
            'status="ruined".'
        )


def require_account_values(equity: Floats) -> None:
    """For equity that goes below zero."""
    if np.nanmax(equity) < 1:
        raise InvalidInput(
            "equity: It goes below zero and never reaches 1, so these look like returns. Pass them as "
            "`returns`, or add 1 to a cumulative return."
        )


def rate_of(times: Times) -> float | None:
    """The periods in a year, if there are enough times to be sure of it."""
    known = np.unique(times[~np.isnat(times)])
    with suppress(InvalidInput):
        return infer_periods_per_year(known.view(np.int64)) if len(known) >= ENOUGH_PERIODS else None
    return None


def require_same_rate(stated: object, shown: float | None) -> None:
    if shown and isinstance(stated, int | float) and not 1 / RATE_FACTOR < stated / shown < RATE_FACTOR:
        raise InvalidInput(
            f"periods_per_year: It is {stated:g}, and the dates show {shown:g}. Leave it out, or pass the "
            "values without their dates."
        )
