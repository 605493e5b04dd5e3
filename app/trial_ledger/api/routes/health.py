"""Liveness and readiness."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import Field

from trial_ledger.errors import LedgerError, Unavailable
from trial_ledger.schemas.base import Answer

router = APIRouter(tags=["Operations"])


class Health(Answer):
    status: Literal["ok"] = Field("ok", description="Always ok: any fault is another HTTP status.")


@router.get("/healthz", summary="Check that the process is alive")
async def alive() -> Health:
    return Health()


@router.get("/readyz", summary="Check that the database answers")
def ready(request: Request) -> Health:
    try:
        request.app.state.services.database.check_ready()
    except LedgerError:
        # Anyone may ask, so the cause, which can name hosts and users, stays out.
        raise Unavailable("The database does not answer. Check it, then ask again.") from None
    return Health()
