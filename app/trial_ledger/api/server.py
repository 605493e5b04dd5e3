"""Runs the service under uvicorn."""

import errno
import gc
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn
from fastapi import FastAPI

from trial_ledger import settings
from trial_ledger.api import logs
from trial_ledger.api.guards import is_loopback
from trial_ledger.errors import InvalidInput
from trial_ledger.services.access import MAKE_A_TOKEN, list_tokens
from trial_ledger.services.ledger import Services

# Python's 5 ms would be paid many times over by each request that runs beside a report.
THREAD_SWITCH_SECONDS = 0.0005
STOP_SECONDS = 30
# uvicorn kills a worker that is silent for this long. Its own 5 s can pass in one step of a large report.
SILENT_WORKER_SECONDS = 120


def serve(host: str, port: int, database: str, workers: int) -> None:
    logs.start()
    with closing(Services(database)) as services:
        if not is_loopback(host) and all(token.revoked_at for token in list_tokens(services.database)):
            raise InvalidInput(
                f"Other machines can reach {host}, so the ledger needs a token first. {MAKE_A_TOKEN} "
                "(with the same --database), then start again."
            )
    _require_free(host, port)
    key = services.signer.public_key
    # Workers are new processes, and find their settings here.
    os.environ.update(TRIAL_LEDGER_HOST=host, TRIAL_LEDGER_DATABASE=database)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"Trial Ledger on {address} (API at /docs), storing to {services.database.description}", flush=True)
    logs.log("info", "start", address=address, workers=workers, public_key=key)
    # uvicorn finishes the requests in flight, then raises the signal again.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with _shared_metrics(workers):
            uvicorn.run(
                f"{__name__}:worker_app",
                factory=True,
                host=host,
                port=port,
                workers=workers,
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=STOP_SECONDS,
                timeout_worker_healthcheck=SILENT_WORKER_SECONDS,
            )
    finally:
        logs.log("info", "stop")
        logs.flush()


def _require_free(host: str, port: int) -> None:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            # As the server will: a port that a stopped one has just left is free.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            probe.bind((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InvalidInput(
                f"Port {port} is in use, perhaps by a ledger that is running already. Stop that program, or "
                "choose another port with --port or TRIAL_LEDGER_PORT."
            ) from None
        raise InvalidInput(
            f"Can't listen on {host} port {port}: {error.strerror}. Check --host and --port."
        ) from None


@contextmanager
def _shared_metrics(workers: int) -> Iterator[None]:
    """Prometheus' client adds up the workers' figures in a folder, which it looks for on import."""
    os.environ.pop(settings.METRICS_FOLDER, None)
    if workers == 1:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="trial-ledger-metrics-") as folder:
        os.environ[settings.METRICS_FOLDER] = folder
        yield


def worker_app() -> FastAPI:
    from trial_ledger.api.app import create_app

    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    logs.start()
    threading.Thread(target=_stop_with_parent, name="parent", daemon=True).start()
    names = (settings.setting("ALLOWED_HOSTS") or "").lower().replace(",", " ").split()
    on_loopback = is_loopback(settings.setting("HOST") or settings.DEFAULT_HOST)
    app = create_app(Services(settings.server_database()), names if on_loopback else None)
    # What is loaded by now stays for good, so the collector need not walk it again.
    gc.freeze()
    gc.enable()
    return app


def _stop_with_parent() -> None:
    """A worker that outlived a killed server would hold the port against its restart."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
