"""Record the entries other than trials. One route for each kind, all alike."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Response

from trial_ledger.api import examples
from trial_ledger.api.bodies import JsonRoute
from trial_ledger.api.dependencies import ProjectCall, example, project_call
from trial_ledger.api.routes.trials import RECEIPTS, receipt_or_refusal
from trial_ledger.schemas.records import RecordIn
from trial_ledger.services.records import record

router = APIRouter(prefix="/v1/projects", tags=["Research record"], route_class=JsonRoute)


def _add_route(model: type[RecordIn], summary: str, sample: dict[str, Any]) -> None:
    def add_record(
        call: Annotated[ProjectCall, Depends(project_call(model.role))],
        request: Annotated[model, Body(openapi_examples=example(sample))],  # type: ignore[valid-type]
    ) -> Response:
        return receipt_or_refusal(record(call.services, call.project, request, call.caller.name))

    router.post(
        f"/{{project}}/{model.path}",
        summary=summary,
        description=f"{model.__doc__} Sent again unchanged, it is a retry.",
        operation_id=f"record_{model.kind}",
        status_code=201,
        responses=RECEIPTS,
    )(add_record)


for _model, (_summary, _sample) in examples.RECORDS.items():
    _add_route(_model, _summary, _sample)
