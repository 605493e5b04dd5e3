"""MLflow's tracking server on loopback, driven by its own client."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import httpx
import psutil

from benchmarks.workloads import params
from tests.support import free_port

os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    DO_NOT_TRACK="true",
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
    MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true",
)


class MlflowServer:
    def __init__(self, database_url):
        self._store = database_url.replace("postgresql://", "postgresql+psycopg://")
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        options = ["--backend-store-uri", self._store, "--port", str(self._port), "--workers", "1"]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "mlflow", "server", *options],
            cwd=self._folder.name,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 180
        with httpx.Client(timeout=60) as client:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    client.get(f"{self.url}/health")
                    return self
                time.sleep(0.02)
        raise RuntimeError("MLflow did not start")

    def __exit__(self, *_):
        family = [parent := psutil.Process(self.process.pid), *parent.children(recursive=True)]
        for process in family:
            process.kill()
        psutil.wait_procs(family, timeout=5)
        self._folder.cleanup()

    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(self.url)


def log_runs(client, experiment, sharpes):
    """A run for each Sharpe ratio. MLflow is spared the returns, which it would need an artifact for."""
    from mlflow.entities import Metric, Param

    for number, sharpe in enumerate(sharpes):
        run = client.create_run(experiment).info.run_id
        values = [Param(name, str(value)) for name, value in params(number).items()]
        client.log_batch(run, metrics=[Metric("sharpe", sharpe, 0, 0)], params=values)
        client.set_terminated(run)
