"""Gives each request a line in the log and a place in the metrics."""

from http import HTTPMethod
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trial_ledger import limits
from trial_ledger.api import logs
from trial_ledger.api.metrics import Metrics

METHODS = frozenset(method.value for method in HTTPMethod)
PROBES = frozenset(("/healthz", "/readyz", "/metrics"))
NO_ROUTE = "none"
UNAVAILABLE = 503


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status, cause, started = 500, None, perf_counter()

        async def watched(message: Message) -> None:
            nonlocal status, cause
            if "status" in message:
                status = message["status"]
            elif status == UNAVAILABLE:
                # Only this refusal is about the server. The others may quote what was sent.
                cause = (
                    message["body"].decode(errors="replace").removeprefix('{"detail":"').removesuffix('"}')
                )
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except Exception:
            status = 500  # also for a download that broke off after its 200
            raise
        finally:
            self._record(scope, status, cause, perf_counter() - started)

    def _record(self, scope: Scope, status: int, cause: str | None, seconds: float) -> None:
        method = scope["method"] if scope["method"] in METHODS else "OTHER"
        route = getattr(scope.get("route"), "path_format", NO_ROUTE)
        self._metrics.observe(method, route, status, seconds)
        if status < 400 and route in PROBES:
            return
        project = scope.get("path_params", {}).get("project")
        logs.log(
            "info" if status < 400 else "warning" if status < 500 else "error",
            "request",
            method=method,
            route=route,
            status=status,
            ms=round(seconds * 1000, 2),
            project=project and project[: limits.LABEL_LENGTH],
            caller=getattr(scope.get("caller"), "name", None),
            client=(scope.get("client") or [None])[0],
            **({"cause": cause} if cause else {}),
        )
