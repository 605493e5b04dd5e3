"""Other histories that a market could have had, for a client in any language."""

import numpy as np
import orjson

from trial_ledger import limits
from trial_ledger.analysis.scenarios import Market
from trial_ledger.errors import InvalidInput, TooLarge
from trial_ledger.schemas.scenarios import HistoriesIn


def histories_json(request: HistoriesIn) -> bytes:
    """The JSON of `Histories`, written straight from the arrays."""
    columns = list(request.prices.values())
    if len({len(column) for column in columns}) > 1:
        raise InvalidInput("prices: The columns differ in length. Send one value for each bar in each.")
    if (cells := request.count * len(columns) * max(len(columns[0]), 10)) > limits.SCENARIO_CELLS:
        raise TooLarge(
            f"count: The answer would hold {cells:,} values, over the limit of {limits.SCENARIO_CELLS:,}. "
            "Ask for fewer histories at a time, and go on with `first`."
        )
    market = Market.of(np.column_stack(columns), list(request.prices))
    block = market.block(request.method, request.block)
    made = [
        dict(zip(request.prices, market.history(request.seed, number, block).T.copy(), strict=True))
        for number in range(request.first, request.first + request.count)
    ]
    return orjson.dumps({"histories": made, "block": block}, option=orjson.OPT_SERIALIZE_NUMPY)
