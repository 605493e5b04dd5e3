"""Metrics for Prometheus."""

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from trial_ledger.api.metrics import MEDIA_TYPE

router = APIRouter(tags=["Operations"])


@router.get("/metrics", summary="Get metrics for Prometheus", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """Requests and their durations by route, over all of this server's workers. Any token may read them."""
    return PlainTextResponse(request.app.state.metrics.text(), media_type=MEDIA_TYPE)
