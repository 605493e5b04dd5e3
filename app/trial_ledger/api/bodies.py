"""Reads JSON bodies quickly and within bounds, and writes models as responses."""

from collections.abc import Callable, Coroutine
from io import BytesIO
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json

from trial_ledger import limits, wire
from trial_ledger.errors import InvalidInput, TooLarge, WrongMediaType

# Counted before parsing: each "[]," is 3 bytes to send and 60 to hold.
PARTS = (
    ("lists and objects", (b"[", b"{"), limits.BODY_CONTAINERS),
    ("keys", (b'":', b" :", b"\t:", b"\n:", b"\r:"), limits.BODY_KEYS),
    ("values", (b",",), limits.BODY_VALUES),
)


def parse_json(text: bytes) -> Any:
    """NaN and infinity are let through, so that validation can name their field."""
    for name, marks, limit in PARTS:
        # One byte is counted many times faster than two, and seldom leaves a doubt.
        ends = {mark[-1:] for mark in marks}
        if len(text) > limit and all(sum(map(text.count, each)) > limit for each in (ends, marks)):
            raise TooLarge(f"The body has over {limit:,} {name}. Send less at a time.")
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion" in str(error):
            raise InvalidInput(
                f"The body nests too deep. Flatten params to at most {limits.PARAMS_DEPTH} levels."
            ) from None
        raise InvalidInput(f"The body is not valid JSON: {error}. Mend it and send it again.") from None


class JsonRequest(Request):
    async def body(self) -> bytes:
        # Starlette keeps every chunk and then joins them, which takes twice the memory.
        if not hasattr(self, "_body"):
            whole = BytesIO()
            async for chunk in self.stream():
                whole.write(chunk)
            self._body = whole.getvalue()
        return self._body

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
