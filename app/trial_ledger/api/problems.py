"""Errors as responses: always {"detail": the cause and the remedy}."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from trial_ledger.errors import InvalidInput, LedgerError, Unauthenticated, Unavailable
from trial_ledger.schemas.base import explain

ADVICE = {
    404: "There is no such route. /docs lists them.",
    405: "This route takes another method. See /docs.",
}


def problem(error: LedgerError, request_headers: Mapping[str, str]) -> JSONResponse:
    headers = {}
    if isinstance(error, Unavailable):
        headers["Retry-After"] = "1"
    elif isinstance(error, Unauthenticated):
        # Basic makes a browser ask for the token.
        for_people = "text/html" in request_headers.get("accept", "")
        headers["WWW-Authenticate"] = (
            'Basic realm="Trial Ledger: token as password"' if for_people else "Bearer"
        )
    detail = str(error).encode(errors="replace").decode()
    return JSONResponse({"detail": detail}, error.status, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(LedgerError)
    async def refused(request: Request, error: LedgerError) -> JSONResponse:
        return problem(error, request.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return problem(InvalidInput(explain(error.errors())), request.headers)

    @app.exception_handler(HTTPException)
    async def failed(request: Request, error: HTTPException) -> JSONResponse:
        # FastAPI wraps whatever is raised while it reads a body.
        if isinstance(error.__cause__, LedgerError):
            return problem(error.__cause__, request.headers)
        detail = ADVICE.get(error.status_code, error.detail)
        return JSONResponse({"detail": detail}, error.status_code, error.headers)
