"""Other histories that a market could have had, for a client in any language."""

from typing import Annotated

import numpy as np
import orjson
from fastapi import APIRouter, Body, Response

from trial_ledger import limits
from trial_ledger.analysis.scenarios import Market
from trial_ledger.api.bodies import JsonRoute
from trial_ledger.api.dependencies import example
from trial_ledger.errors import InvalidInput, TooLarge
from trial_ledger.schemas.scenarios import Histories, HistoriesIn

router = APIRouter(prefix="/v1", tags=["Research record"], route_class=JsonRoute)
EXAMPLE = {"prices": {"close": [100, 101.5, 100.8, 102.3, 103.1, 101.9]}, "count": 2, "method": "permutation"}


@router.post("/scenarios/histories", summary="Resample prices into other histories", response_model=Histories)
def histories(request: Annotated[HistoriesIn, Body(openapi_examples=example(EXAMPLE))]) -> Response:
    """Stores nothing. Run a strategy or a search on each history, then record the run under a project."""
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
    body = orjson.dumps({"histories": made, "block": block}, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")
