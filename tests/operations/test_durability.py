"""Nothing acknowledged is lost, and nothing counts twice, among real processes."""

import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing

import httpx
import numpy as np

from benchmarks.kill import Load, check_receipts, kill_under_load
from tests.audit.ledgers import SUMMARY, check
from tests.support import Server, new_postgres_database
from trial_ledger.services import audit
from trial_ledger.services.ledger import Services
from trial_ledger.services.recording import record_trials

WRITERS, ROUNDS = 16, 8


def write_directly(url, writer):
    """Each round: a trial of its own, one that all writers send under one id, and one that all run again."""
    receipts = []
    with closing(Services(url)) as services:
        for round in range(ROUNDS):
            own, shared = {"name": f"{writer} {round}"}, {"id": f"shared {round}", "name": f"shared {round}"}
            for trial in (own, shared, {"name": f"again {round}"}):
                (outcome,) = record_trials(services.database, "p", [{**SUMMARY, **trial}]).results
                receipts.append(f"{outcome.receipt.seq}:{outcome.receipt.hash}")
    return receipts, services.signer.public_key


def test_sixteen_processes_migrate_and_write_an_empty_database_at_once(database_url):
    import alembic.command  # noqa: F401  once here, not in each child

    with ProcessPoolExecutor(WRITERS, multiprocessing.get_context("fork")) as pool:
        receipts, keys = zip(*pool.map(write_directly, [database_url] * WRITERS, range(WRITERS)), strict=True)
    with closing(Services(database_url)) as services:
        found = audit.verify(services, "p", [receipt for each in receipts for receipt in each])
    assert (found.ok, found.trials, found.repeats) == (True, (WRITERS + 2) * ROUNDS, (WRITERS - 1) * ROUNDS)
    assert found.receipts == found.entries
    assert set(keys) == {found.public_key}


def test_two_replicas_start_at_once_on_an_empty_postgres_and_keep_one_chain():
    with new_postgres_database() as url, ThreadPoolExecutor() as pool:
        replicas = [Server(url), Server(url)]
        try:
            list(pool.map(Server.start, replicas))
            with Load([replica.port for replica in replicas], WRITERS) as load:
                load.wait_for(200)
            first, second = (check(check_receipts(replica, load.receipts)) for replica in replicas)
        finally:
            list(pool.map(Server.__exit__, replicas))
    assert (first.ok, first.public_key) == (True, second.public_key)
    assert not load.interrupted


def test_kill_9_under_load_loses_nothing(server):
    load = kill_under_load(server, kills=2, writers=WRITERS)
    assert load.interrupted
    assert check(check_receipts(server, load.receipts)).ok


def test_logging_goes_on_during_a_heavy_report_which_reads_one_state(server, http):
    matrix = np.random.default_rng(0).normal(0, 0.01, (2_500, 750))
    with closing(Services(server.database_url)) as services:
        trials = [{"family": "carry", "returns": returns, "periods_per_year": 252} for returns in matrix]
        record_trials(services.database, "p", trials)
    # Each is the best so far, so the report's best trial tells where it stopped reading.
    rising = ({**SUMMARY, "sharpe": sharpe, "observations": 750} for sharpe in itertools.count(10))

    def logged_meanwhile():
        with ThreadPoolExecutor() as pool:
            asked, seq = pool.submit(httpx.get, f"{server.url}/v1/projects/p/report", timeout=200), 0
            while not asked.done():
                seq = http.post("/v1/projects/p/trials", json=next(rising)).raise_for_status().json()["seq"]
        report = asked.result().json()
        head = report["head"]["seq"]
        assert report["trials"] == sum(report["overall"]["statuses"].values()) == head
        assert report["overall"]["best"]["sharpe"] < 10 + head - len(matrix)
        return seq - head

    # A slow disk can hold up the writer for one report. A report that stalls it does so every time.
    assert any(logged_meanwhile() > 10 for _ in range(5))
