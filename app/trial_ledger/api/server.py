"""Runs the service under uvicorn."""

import os
import sys

import uvicorn
from fastapi import FastAPI

from trial_ledger import settings
from trial_ledger.api.app import create_app
from trial_ledger.api.guards import is_loopback
from trial_ledger.errors import InvalidInput
from trial_ledger.services.access import MAKE_A_TOKEN, list_tokens
from trial_ledger.services.ledger import Services

# Python's 5 ms would be paid many times over by each request that runs beside a report.
THREAD_SWITCH_SECONDS = 0.0005


def serve(host: str, port: int, database: str, workers: int) -> None:
    services = Services(database)
    if not is_loopback(host) and all(token.revoked_at for token in list_tokens(services.database)):
        raise InvalidInput(
            f"Other machines can reach {host}, so the ledger needs a token first. {MAKE_A_TOKEN} "
            "(with the same --database), then start again."
        )
    services.close()
    # Workers are new processes, and find their settings here.
    os.environ.update(TRIAL_LEDGER_HOST=host, TRIAL_LEDGER_DATABASE=database)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"Trial Ledger on {address} (API at /docs), storing to {services.database.description}", flush=True)
    uvicorn.run(
        f"{__name__}:worker_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
    )


def worker_app() -> FastAPI:
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    names = (settings.setting("ALLOWED_HOSTS") or "").lower().replace(",", " ").split()
    on_loopback = is_loopback(settings.setting("HOST") or settings.DEFAULT_HOST)
    return create_app(Services(settings.server_database()), names if on_loopback else None)
