"""Resample prices."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from trial_ledger.api.bodies import JsonRoute
from trial_ledger.api.dependencies import example
from trial_ledger.schemas.scenarios import Histories, HistoriesIn
from trial_ledger.services.histories import histories_json

router = APIRouter(prefix="/v1", tags=["Research record"], route_class=JsonRoute)
EXAMPLE = {"prices": {"close": [100, 101.5, 100.8, 102.3, 103.1, 101.9]}, "count": 2, "method": "permutation"}


@router.post("/scenarios/histories", summary="Resample prices into other histories", response_model=Histories)
def histories(request: Annotated[HistoriesIn, Body(openapi_examples=example(EXAMPLE))]) -> Response:
    """Stores nothing. Run a strategy or a search on each history, then record the run under a project."""
    return Response(histories_json(request), media_type="application/json")
