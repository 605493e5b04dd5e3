"""A database that restarts, is locked or is full: a 503 that the client retries, then recovery."""

import re
import resource
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import numpy as np
import psycopg
import pytest

from benchmarks.kill import Load, check_receipts
from tests.audit.ledgers import SUMMARY
from tests.operations.cluster import PASSWORD, private_cluster
from tests.support import Server, require, run_cli
from trial_ledger import Ledger

TRIALS = "/v1/projects/p/trials"
IMPATIENT = """
import runpy
from trial_ledger.storage import dialect

dialect.LOCK_WAIT_SECONDS = 1
runpy.run_module("trial_ledger", run_name="__main__")
"""


def long_trial(seed):
    returns = np.random.default_rng(seed).normal(0, 0.01, 30_000).tolist()
    return {"family": "sma", "returns": returns, "periods_per_year": 252}


def survives(server, outage):
    """Returns the reason that the server gave."""
    with httpx.Client(base_url=server.url, timeout=90) as http, ThreadPoolExecutor() as pool:
        assert http.post(TRIALS, json=SUMMARY).status_code == 201
        ledger = Ledger("p", url=server.url)
        with outage:
            ledger.log(**long_trial(1))
            flushed = pool.submit(ledger.flush)
            refusal = http.post(TRIALS, json=long_trial(2))
            assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
            assert http.get("/healthz").status_code == 200
            while len(re.findall('"POST".*"status":503', server.log)) < 2 and not flushed.done():
                time.sleep(0.05)
            assert not flushed.done()
        flushed.result()
        found = http.get("/v1/projects/p/verify").json()
        assert (found["ok"], found["entries"], found["trials"]) == (True, 2, 2)
        assert http.get("/readyz").status_code == 200
    assert refusal.json()["detail"][:40] in server.log
    assert PASSWORD not in server.log + refusal.text
    return refusal.json()["detail"]


@pytest.fixture
def cluster():
    with private_cluster() as running:
        yield running


def test_a_locked_database(database_url):
    @contextmanager
    def locked():
        on_sqlite = database_url.startswith("sqlite")
        path = database_url.removeprefix("sqlite:///")
        with closing(sqlite3.connect(path) if on_sqlite else psycopg.connect(database_url)) as other:
            other.execute("BEGIN IMMEDIATE" if on_sqlite else "LOCK TABLE entries IN EXCLUSIVE MODE")
            assert httpx.get(server.url + TRIALS, timeout=90).status_code == 200
            yield

    with Server(database_url, command=[sys.executable, "-c", IMPATIENT]) as server:
        assert "lock" in survives(server, locked()).partition("Check")[0]


def test_a_full_disk_under_sqlite(tmp_path):
    require(hasattr(resource, "prlimit"), "Needs Linux's prlimit")

    @contextmanager
    def full():
        room = (tmp_path / "ledger.db-wal").stat().st_size + 50_000
        before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, before[1]))
        yield
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)

    with Server(f"sqlite:///{tmp_path / 'ledger.db'}") as server:
        assert "disk" in survives(server, full())


def test_a_full_disk_under_postgres(cluster):
    require(Path("/dev/full").exists(), "Needs /dev/full")

    @contextmanager
    def full():
        with cluster.full():
            # The restart that filled it broke the server's connections, which is another outage.
            while httpx.get(f"{server.url}/readyz", timeout=90).is_error:
                pass
            yield

    with Server(cluster.url) as server:
        assert "No space left" in survives(server, full())


def test_postgres_stops_and_crashes(cluster):
    @contextmanager
    def stopped():
        cluster.stop()
        readiness = httpx.get(f"{server.url}/readyz", timeout=90)
        assert (readiness.status_code, str(cluster.port) in readiness.text) == (503, False)
        yield
        cluster.start()

    with Server(cluster.url) as server:
        survives(server, stopped())
        with Load([server.port], writers=8) as load:
            for mode in ("immediate", "fast"):
                load.wait_for(50)
                cluster.stop(mode)
                cluster.start()
            load.wait_for(50)
        check_receipts(server, load.receipts)
        assert '"status":500' not in server.log

    for url in (cluster.url.replace(PASSWORD, f"{PASSWORD}-not"), f"{cluster.url}?password={PASSWORD}&x=1"):
        refused = run_cli("serve", "--database", url, "--port", server.port)
        assert (refused.returncode, refused.stderr[:6]) == (2, "Error:")
        assert PASSWORD not in refused.stdout + refused.stderr
