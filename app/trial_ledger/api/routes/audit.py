"""Take a project away, and check it."""

from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from trial_ledger.api.bodies import answer
from trial_ledger.api.dependencies import AnyCall, Reading
from trial_ledger.chain import lines
from trial_ledger.render import spreadsheet
from trial_ledger.schemas.audit import PublicKey, Verification, VerifyQuery
from trial_ledger.services import audit, export

router = APIRouter(prefix="/v1", tags=["Audit"])


def _file_route(media_type: str, description: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string"}}}
    return {"response_class": Response, "responses": {200: {"description": description, "content": content}}}


def _download(chunks: Iterator[bytes], media_type: str, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return StreamingResponse(chunks, media_type=media_type, headers={"Content-Disposition": disposition})


@router.get(
    "/projects/{project}/export",
    summary="Export a project with its series",
    **_file_route(lines.MEDIA_TYPE, "JSON Lines that end in a signed head."),
)
def export_project(call: Reading) -> Response:
    """Anyone can check the file, with no server: `trial-ledger verify FILE`."""
    return _download(export.export(call.services, call.project), lines.MEDIA_TYPE, f"{call.project}.jsonl")


@router.get(
    "/projects/{project}/trials.csv",
    summary="Get the trials as a spreadsheet",
    **_file_route(spreadsheet.MEDIA_TYPE, "One row for each trial, and a column for each parameter."),
)
def export_trials(call: Reading) -> Response:
    """Text that a spreadsheet would read as a formula, a number or a date gets an apostrophe before it."""
    chunks = export.trials_csv(call.services, call.project)
    return _download(chunks, spreadsheet.MEDIA_TYPE, f"{call.project}.csv")


@router.get("/projects/{project}/verify", summary="Check a project's chain", response_model=Verification)
def verify_project(call: Reading, query: Annotated[VerifyQuery, Query()]) -> Response:
    """Checks every hash, series, count and Sharpe ratio, and your receipts. The answer is a 200 either
    way: read `ok`."""
    return answer(audit.verify(call.services, call.project, query.receipt))


@router.get("/key", summary="Get the public key that signs exports and reports")
def public_key(call: AnyCall) -> PublicKey:
    """Give it to reviewers ahead of time, for `trial-ledger verify --key`."""
    return PublicKey(public_key=call.services.signer.public_key)
