"""Record and list trials."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Query, Response
from fastapi.responses import JSONResponse
from pydantic import SkipValidation

from trial_ledger import wire
from trial_ledger.api import examples
from trial_ledger.api.bodies import JsonRoute, answer, parse_json
from trial_ledger.api.dependencies import AnyCall, Reading, Writing, example
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.base import unknown_name
from trial_ledger.schemas.listing import ProjectList, TrialDetail, TrialPage, TrialQuery
from trial_ledger.schemas.trials import BatchIn, BatchResult, Outcome, Receipt, TrialIn
from trial_ledger.schemas.values import Label
from trial_ledger.services import listing, recording

router = APIRouter(prefix="/v1/projects", tags=["Trials"], route_class=JsonRoute)
# FastAPI's own way to a thread takes several turns of the event loop, which a lone trial feels.
_lone_trials = ThreadPoolExecutor(max_workers=40, thread_name_prefix="trial")

RECEIPTS: dict[int | str, dict[str, Any]] = {
    201: {"model": Receipt, "description": "Recorded, and durable."},
    200: {"model": Receipt, "description": "A retry: the first receipt."},
}


def receipt_or_refusal(outcome: Outcome) -> Response:
    if outcome.receipt is None:
        return JSONResponse({"detail": outcome.error}, outcome.status)
    return answer(outcome.receipt, outcome.status)


# The bodies skip validation here because the service does it, item by item, for every interface.
@router.post("/{project}/trials", summary="Record one trial", status_code=201, responses=RECEIPTS)
async def record_trial(
    call: Writing, trial: Annotated[SkipValidation[TrialIn], Body(openapi_examples=examples.TRIALS)]
) -> Response:
    """The same `id` with the same content is a retry; with other content it is a 409. A re-run of the
    same backtest is recorded with `repeat_of`, and does not count."""
    batch = await asyncio.get_running_loop().run_in_executor(
        _lone_trials, recording.record_trials, call.database, call.project, [trial], call.caller.name
    )
    return receipt_or_refusal(batch.results[0])


@router.post(
    "/{project}/trials/batch",
    summary="Record many trials",
    status_code=201,
    responses={
        201: {"model": BatchResult, "description": "Every item is in the ledger, and durable."},
        200: {"model": BatchResult, "description": "Every item was in the ledger already."},
        207: {"model": BatchResult, "description": "Some items were refused. The others are durable."},
    },
)
def record_batch(
    call: Writing, batch: Annotated[SkipValidation[BatchIn], Body(openapi_examples=example(examples.BATCH))]
) -> Response:
    """Answers item by item, so check `refused`. Large matrices go faster in the binary form,
    `application/vnd.trial-ledger.batch`, which the Python client sends."""
    result = recording.record_trials(call.database, call.project, _items(batch), call.caller.name)
    return answer(result, 207 if result.refused else 201 if result.recorded else 200)


def _items(body: object) -> list[Any]:
    if isinstance(body, bytes):
        header, series = wire.split_batch(body)
        wire.attach_series(items := _items(parse_json(header)), series)
        return items
    if isinstance(body, dict) and (unknown := body.keys() - {"trials"}):
        raise InvalidInput(unknown_name("field", min(unknown), ["trials"]))
    if not isinstance(body, dict) or not isinstance(trials := body.get("trials"), list):
        raise InvalidInput('trials: Send an object with a list of trials: {"trials": [...]}.')
    return trials


@router.get("/{project}/trials", summary="List trials", response_model=TrialPage)
def list_trials(call: Reading, query: Annotated[TrialQuery, Query()]) -> Response:
    """Pages hold steady while trials are added: pass each page's `next_cursor` for the next."""
    return answer(listing.list_trials(call.database, call.project, query))


@router.get(
    "/{project}/trials/{id:path}", summary="Get one trial with its returns", response_model=TrialDetail
)
def get_trial(
    call: Reading,
    id: Annotated[Label, Path(description="The trial's id.", openapi_examples=example(examples.TRIAL_ID))],
) -> Response:
    return answer(listing.get_trial(call.database, call.project, id))


@router.get("", summary="List projects", response_model=ProjectList)
def list_projects(call: AnyCall) -> Response:
    return answer(listing.list_projects(call.database, call.caller))
