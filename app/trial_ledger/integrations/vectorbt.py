"""vectorbt: logs each column of a finished portfolio."""

from typing import Any

import numpy as np

from trial_ledger.client.ledger import Ledger
from trial_ledger.integrations.common import opened


def log_portfolio(ledger: Ledger | str, portfolio: Any, *, group_by: Any = None, **fields: Any) -> list[str]:
    """Log a trial for each column, or each group, and return their ids. `fields` are those of `log_many`.

    `group_by=False` logs the columns of a grouped portfolio one by one. vectorbt forgets the parameters of a
    portfolio with one column, so pass them as `params`.
    """
    returns = portfolio.returns(group_by=group_by)
    if returns.ndim == 1:
        # One column comes as a Series, without the names of its levels.
        returns = returns.to_frame().set_axis(portfolio.wrapper.get_columns(group_by=group_by), axis=1)
    # vectorbt goes on after the account is lost, with returns that have the wrong sign or are infinite.
    lost = returns.to_numpy() <= -1
    after = np.logical_or.accumulate(lost, axis=0)
    after[1:], after[0] = after[:-1].copy(), False
    returns = returns.mask(lost & np.isinf(returns), -1.0).mask(after, 0.0)
    if None not in returns.columns.names or list(returns.columns) == [0]:
        # Known by its parameters alone, a configuration is the same trial by itself and in a grid.
        fields.setdefault("names", [None] * returns.shape[1])
    return opened(ledger).log_many(returns=returns, **fields)
