"""Real databases, servers and commands, for the tests and the benchmarks."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
from sqlalchemy import make_url

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "trial_ledger"]
POSTGRES = os.environ.get("TEST_POSTGRES_URL", "postgresql://postgres@127.0.0.1:5432/postgres")


def require(present, reason):
    if not present:
        pytest.skip(reason)


@contextmanager
def new_postgres_database():
    try:
        admin = psycopg.connect(POSTGRES, autocommit=True, connect_timeout=10)
    except psycopg.OperationalError:
        pytest.skip("Postgres does not answer; set TEST_POSTGRES_URL")
    name = f"trial_ledger_test_{uuid.uuid4().hex}"
    with admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def run_cli(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


class Server:
    """`trial-ledger serve` on a port of its own. It can be stopped and started again on the same one."""

    def __init__(self, database_url, *arguments, env=None, command=COMMAND, cwd=None):
        self.database_url, self.port = database_url, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [*command, "serve", "--port", str(self.port), "--database", database_url, *arguments]
        self._env, self._cwd = {**os.environ, **(env or {})}, cwd
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def start(self):
        self.process = subprocess.Popen(
            self._command, env=self._env, cwd=self._cwd, stdout=self._log, stderr=self._log
        )
        deadline = time.monotonic() + 90
        with httpx.Client(timeout=30) as client:
            while self.process.poll() is None and time.monotonic() < deadline:
                try:
                    client.get(f"{self.url}/healthz")
                    return self
                except httpx.TransportError:
                    time.sleep(0.02)
        self.kill()
        raise AssertionError(f"The server did not start:\n{self.log}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
        self._log.close()
