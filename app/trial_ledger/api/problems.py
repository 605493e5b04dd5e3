"""Errors as responses: {"detail": the cause and the remedy}, or for a browser the same as a page."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from trial_ledger.api.pages import page
from trial_ledger.errors import InvalidInput, LedgerError, Unauthenticated, Unavailable
from trial_ledger.render.html import fill
from trial_ledger.schemas.base import explain

ADVICE = {
    404: "There is no such route. /docs lists them.",
    405: "This route takes another method: see /docs. Nothing is edited or deleted, but a trial can be "
    "withdrawn or moved.",
}
TRAILING_SLASH = "There is no such route. Leave out the slash at the end."
PREFIXED = "There is no such route. A client's URL is the service's address alone, without /v1 or /docs."
CRASHED = (
    "The server met a fault that it does not know, and its log says where. If the database was changed by "
    "hand or damaged, the project's /verify names the entry. A retry never counts twice."
)


def problem(error: LedgerError, request_headers: Mapping[str, str]) -> Response:
    headers = {}
    if isinstance(error, Unavailable):
        headers["Retry-After"] = "1"
    elif isinstance(error, Unauthenticated):
        # Basic makes a browser ask for the token.
        headers["WWW-Authenticate"] = (
            'Basic realm="Trial Ledger: token as password"' if _for_people(request_headers) else "Bearer"
        )
    detail = str(error).encode(errors="replace").decode()
    return _refusal(detail, error.status, headers, request_headers)


def _for_people(request_headers: Mapping[str, str]) -> bool:
    return "text/html" in request_headers.get("accept", "")


def _refusal(
    detail: str, status: int, headers: Mapping[str, str] | None, request_headers: Mapping[str, str]
) -> Response:
    if not _for_people(request_headers):
        return JSONResponse({"detail": detail}, status, headers)
    html = fill("problem.html", title=HTTPStatus(status).phrase, status=status, detail=detail)
    return page(html, status, headers)


def _advice(error: HTTPException, path: str) -> str:
    if error.status_code not in ADVICE:
        return error.detail
    if path != "/" and path.endswith("/"):
        return TRAILING_SLASH
    if error.status_code == HTTPStatus.NOT_FOUND and "/v1/" in path[1:]:
        return PREFIXED
    return ADVICE[error.status_code]


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(LedgerError)
    async def refused(request: Request, error: LedgerError) -> Response:
        return problem(error, request.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return problem(InvalidInput(explain(error.errors())), request.headers)

    @app.exception_handler(HTTPException)
    async def failed(request: Request, error: HTTPException) -> Response:
        # FastAPI wraps whatever is raised while it reads a body.
        if isinstance(error.__cause__, LedgerError):
            return problem(error.__cause__, request.headers)
        detail = _advice(error, request.scope["path"])
        return _refusal(detail, error.status_code, error.headers, request.headers)

    @app.exception_handler(Exception)
    async def crashed(request: Request, _error: Exception) -> Response:
        return _refusal(CRASHED, HTTPStatus.INTERNAL_SERVER_ERROR, None, request.headers)
