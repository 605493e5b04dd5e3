"""The dashboard: projects, families and trials, for people. It only reads."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from trial_ledger.api.dependencies import AnyCall, Reading
from trial_ledger.api.pages import page
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.listing import TrialQuery
from trial_ledger.schemas.values import Label
from trial_ledger.services import dashboard

router = APIRouter(include_in_schema=False)
PageNumber = Annotated[int, Query(alias="page", ge=1)]


@router.get("/")
def projects(call: AnyCall, request: Request, search: str = "", number: PageNumber = 1) -> Response:
    address = str(request.base_url).rstrip("/")
    return page(dashboard.projects(call.database, call.caller, search, number, address))


@router.get("/projects/{project}")
def overview(call: Reading, family: Label | None = None, number: PageNumber = 1) -> Response:
    return page(dashboard.overview(call.services, call.project, family, number))


@router.get("/projects/{project}/trials")
def trials(call: Reading, request: Request) -> Response:
    # A form sends its empty fields too.
    filled = {name: value for name, value in request.query_params.items() if value}
    query = parse(TrialQuery, {"sort": "-sharpe", "limit": dashboard.PAGE_ROWS, **filled})
    return page(dashboard.trials(call.database, call.project, query))


# The id is not in the path, where a browser would resolve one such as "..".
@router.get("/projects/{project}/trial")
def trial(call: Reading, id: Label) -> Response:
    return page(dashboard.trial(call.database, call.project, id))
