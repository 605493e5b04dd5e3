"""The overfitting report of a project or a dataset."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response

from trial_ledger.api import examples
from trial_ledger.api.bodies import answer
from trial_ledger.api.dependencies import AnyCall, Reading, example
from trial_ledger.api.pages import page
from trial_ledger.schemas.report import Report, ReportOptions
from trial_ledger.schemas.values import Label

router = APIRouter(prefix="/v1", tags=["Reports"])
Options = Annotated[ReportOptions, Query()]
# Not HTMLResponse as the class, or the refusals, which are JSON, would be documented as HTML too.
PAGE: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {"description": "The page.", "content": {"text/html": {"schema": {"type": "string"}}}}
    },
}
Dataset = Annotated[
    Label, Path(description="The trials' `dataset` label.", openapi_examples=example(examples.DATASET))
]


@router.get("/projects/{project}/report", summary="Get a project's overfitting report", response_model=Report)
def project_report(call: Reading, options: Options) -> Response:
    """Says, for each family and for the whole project, whether the best trial beats luck."""
    return answer(call.services.reports.project(call.project, options))


@router.get("/projects/{project}/report.html", summary="Get a project's report as a page", **PAGE)
def project_page(call: Reading, options: Options) -> Response:
    """The same report for people: one self-contained page with plots, to print or to send."""
    return page(call.services.reports.page(call.project, options), name=call.project)


@router.get("/datasets/{dataset:path}/report", summary="Get a dataset's report", response_model=Report)
def dataset_report(call: AnyCall, dataset: Dataset, options: Options) -> Response:
    """Pools the trials on one dataset across projects. Those that the caller may not read only count."""
    return answer(call.services.reports.dataset(dataset, options, call.caller))


@router.get("/datasets/{dataset:path}/report.html", summary="Get a dataset's report as a page", **PAGE)
def dataset_page(call: AnyCall, dataset: Dataset, options: Options) -> Response:
    return page(call.services.reports.dataset_page(dataset, options, call.caller), name=dataset)
