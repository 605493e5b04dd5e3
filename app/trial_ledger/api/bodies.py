"""Reads JSON bodies quickly and within bounds, and writes models as responses."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json

from trial_ledger import limits, wire
from trial_ledger.errors import InvalidInput, TooLarge, WrongMediaType


def parse_json(text: bytes) -> Any:
    """NaN and infinity are let through, so that validation can name their field."""
    # Each "[]," is 3 bytes to send and 60 to hold.
    if len(text) > limits.BODY_CONTAINERS and text.count(b"[") + text.count(b"{") > limits.BODY_CONTAINERS:
        raise TooLarge(
            f"The body has over {limits.BODY_CONTAINERS:,} lists and objects. Send less at a time."
        )
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion" in str(error):
            raise InvalidInput(
                f"The body nests too deep. Flatten params to at most {limits.PARAMS_DEPTH} levels."
            ) from None
        raise InvalidInput(f"The body is not valid JSON: {error}. Mend it and send it again.") from None


class JsonRequest(Request):
    async def json(self) -> Any:
        return parse_json(await self.body())


class JsonRoute(APIRoute):
    """For routes whose body, if they take one, is JSON or a binary batch."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
            if request.method == "POST" and media_type not in ("application/json", wire.MEDIA_TYPE):
                raise WrongMediaType(
                    "Send the body as JSON, with the header 'Content-Type: application/json'."
                )
            return await handler(JsonRequest(request.scope, request.receive))

        return handle


def answer(model: BaseModel, status: int = 200) -> Response:
    """Spares a model that the services made from FastAPI's second validation."""
    return Response(model.model_dump_json(), status, media_type="application/json")
