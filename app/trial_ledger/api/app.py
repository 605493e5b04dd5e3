"""Puts the routes, the guards and Swagger UI together."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

from anyio import to_thread
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from trial_ledger import limits
from trial_ledger.api import logs
from trial_ledger.api.guards import DOCS_ASSETS, PUBLIC_PATHS, Guards
from trial_ledger.api.metrics import Metrics
from trial_ledger.api.observer import Observer
from trial_ledger.api.problems import handle_errors
from trial_ledger.api.routes import (
    audit,
    calc,
    dashboard,
    health,
    metrics,
    records,
    reports,
    scenarios,
    trials,
    uploads,
)
from trial_ledger.errors import Unavailable
from trial_ledger.schemas.base import Problem
from trial_ledger.services.ledger import Services

ROUTERS = (trials, uploads, records, scenarios, reports, audit, calc, health, metrics, dashboard)
DESCRIPTION = """Records every backtest, and says whether the best one beats luck. [Open the dashboard](/).

Press **Execute** on each route from the top: the examples build a project named `example`.
Sharpe ratios are annualised, and returns are fractions. If the ledger has tokens, press **Authorize**.
"""
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused, and nothing was stored."},
    503: {"model": Problem, "description": "The database or the server is busy or down. Try again."},
}


def create_app(services: Services, allowed_hosts: Collection[str] | None = ()) -> FastAPI:
    """`allowed_hosts` are names accepted beside loopback's. None, for a public address, accepts any."""

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        # Reports that wait their turn must leave threads for logging.
        to_thread.current_default_thread_limiter().total_tokens += limits.WAITING_REPORTS
        yield
        with suppress(Unavailable):
            services.close()
        logs.flush()

    app: FastAPI = FastAPIOffline(
        title="Trial Ledger",
        version=version("trial-ledger"),
        description=DESCRIPTION,
        lifespan=lifespan,
        responses=PROBLEMS,
        redoc_url=None,
        static_url=DOCS_ASSETS,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None, "defaultModelsExpandDepth": 0},
    )
    app.state.services, app.state.metrics = services, Metrics()
    for module in ROUTERS:
        app.include_router(module.router)
    handle_errors(app)
    _document_tokens(app)
    app.add_middleware(Guards, services=services, allowed_hosts=allowed_hosts)
    app.add_middleware(Observer, metrics=app.state.metrics)
    return app


def _document_tokens(app: FastAPI) -> None:
    """The guards check tokens before routing, so no route declares them."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        for path in PUBLIC_PATHS & document["paths"].keys():
            document["paths"][path]["get"]["security"] = []
        return document

    app.openapi = openapi  # type: ignore[method-assign]
