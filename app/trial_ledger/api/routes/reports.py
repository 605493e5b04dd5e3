"""The overfitting report of a project or a dataset."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from trial_ledger.api import examples
from trial_ledger.api.bodies import answer
from trial_ledger.api.dependencies import AnyCall, Reading, example
from trial_ledger.schemas.report import Report, ReportOptions
from trial_ledger.schemas.values import Label

router = APIRouter(prefix="/v1", tags=["Reports"])
Options = Annotated[ReportOptions, Query()]


@router.get("/projects/{project}/report", summary="Get a project's overfitting report", response_model=Report)
def project_report(call: Reading, options: Options) -> Response:
    """Says, for each family and for the whole project, whether the best trial beats luck."""
    return answer(call.services.reports.project(call.project, options))


@router.get("/datasets/{dataset:path}/report", summary="Get a dataset's report", response_model=Report)
def dataset_report(
    call: AnyCall,
    dataset: Annotated[
        Label, Path(description="The trials' `dataset` label.", openapi_examples=example(examples.DATASET))
    ],
    options: Options,
) -> Response:
    """Pools the trials on one dataset across projects. Those that the caller may not read only count."""
    return answer(call.services.reports.dataset(dataset, options, call.caller))
