"""Starting and stopping, logs and metrics, as an operator meets them."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import httpx
import psutil
import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.kill import Load, check_receipts
from tests.audit.ledgers import SUMMARY
from tests.support import COMMAND, Server, free_port, run_cli
from trial_ledger.services.ledger import Services

TRIALS = "/v1/projects/{project}/trials"


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'ledger.db'}"


def refusal(*arguments):
    result = run_cli("serve", *arguments, timeout=90)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1), result.stderr
    return result.stderr


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_taken_port_is_explained(sqlite_url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal("--database", sqlite_url, "--port", port)


def test_a_database_from_a_newer_version_is_refused_untouched(database_url, tmp_path):
    Services(database_url).close()
    on_sqlite = database_url.startswith("sqlite")

    def connect():
        return closing(
            sqlite3.connect(tmp_path / "ledger.db") if on_sqlite else psycopg.connect(database_url)
        )

    def state():
        if on_sqlite:
            return (tmp_path / "ledger.db").read_bytes()
        with connect() as connection:
            # xmin changes with every write to a row.
            query = "SELECT relname::text, xmin::text FROM pg_class UNION "
            query += "SELECT version_num, xmin::text FROM alembic_version"
            return sorted(connection.execute(query))

    with connect() as connection:
        if on_sqlite:
            connection.execute("PRAGMA journal_mode = DELETE")
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
        connection.commit()
    before = state()
    assert "Upgrade trial-ledger" in refusal("--database", database_url, "--port", free_port())
    assert state() == before


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_finishes_the_request_in_flight(sqlite_url, tmp_path, stop):
    body = json.dumps(SUMMARY).encode()
    with Server(sqlite_url) as server, socket.create_connection(("127.0.0.1", server.port)) as client:
        assert psutil.Process(server.process.pid).memory_info().rss < 150e6
        client.sendall(
            b"POST /v1/projects/p/trials HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
        )
        assert b"100 Continue" in client.recv(1000)
        server.process.send_signal(stop)
        while listens(server.port):
            time.sleep(0.02)
        client.sendall(body)
        assert b"201 Created" in client.recv(1000)
        assert server.process.wait(60) == 0
        assert [json.loads(line)["event"] for line in server.log.splitlines()[1:]] == [
            "start",
            "request",
            "stop",
        ]
    assert not (tmp_path / "ledger.db-wal").exists()


def test_workers_share_a_chain_and_their_metrics_and_end_with_their_parent(sqlite_url, tmp_path):
    """On SQLite. Two replicas on one Postgres have a test of their own."""
    with Server(sqlite_url, "--workers", "2", env={"TMPDIR": str(tmp_path)}) as server:
        workers, counted = psutil.Process(server.process.pid).children(), 0
        while len(list(tmp_path.glob("trial-ledger-metrics-*/counter_*"))) < 2:
            counted += httpx.get(f"{server.url}/v1/key", timeout=90).is_success
        with Load([server.port], writers=16) as load:
            load.wait_for(200)
        check_receipts(server, load.receipts)
        for _ in range(4):
            text = httpx.get(f"{server.url}/metrics", timeout=90).text
            samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
            of_key = {sample.name: sample.value for sample in samples if sample.labels["route"] == "/v1/key"}
            assert (
                of_key["trial_ledger_requests_total"]
                == of_key["trial_ledger_request_seconds_count"]
                == counted
            )
        assert TRIALS in text
        assert "/load" not in text
        server.kill()
        while any(map(is_alive, workers)):
            time.sleep(0.05)
        assert not listens(server.port)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_the_log_is_json_and_holds_no_secret(sqlite_url, tmp_path):
    secret = run_cli("token", "create", "sweep-1", "--database", sqlite_url).stdout.strip()
    trial = {
        "family": "f",
        "params": {"edge": "moon-phase"},
        "returns": [0.0123456, -0.02],
        "periods_per_year": 252,
    }
    with Server(sqlite_url) as server, httpx.Client(base_url=server.url, timeout=90) as http:
        answers = [
            http.get("/v1/projects", params={"token": secret}),
            http.get(f"/{secret}", headers={"Authorization": f"Bearer {secret}x"}),
            http.get("/metrics"),
        ]
        http.headers["Authorization"] = f"Bearer {secret}"
        for body in (trial, {**trial, "ran_at": "moon-phase"}):
            answers.append(http.post(TRIALS.format(project="p"), json=body))
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as connection, connection:
            connection.execute("DROP TRIGGER entries_no_update")
            connection.execute("UPDATE entries SET body = replace(body, '\"complete\"', '\"moon-phase\"')")
        answers.append(http.get(TRIALS.format(project="p")))
        server.stop()
        log = server.log
    assert [answer.status_code for answer in answers] == [401, 401, 401, 201, 422, 500]
    assert "/verify names the entry" in answers[-1].json()["detail"]
    for hidden in (secret[3:], "moon-phase", "0123456"):
        assert hidden not in log
    assert not any(secret[3:] in answer.text for answer in answers)
    lines = [json.loads(line) for line in log.splitlines()[1:]]
    (recorded,) = (line for line in lines if line.get("status") == 201)
    assert (recorded["route"], recorded["project"], recorded["caller"]) == (TRIALS, "p", "sweep-1")
    (crash,) = (line for line in lines if "frames" in line)
    assert (crash["level"], crash["error"]) == ("error", "ValidationError")


def test_a_log_that_nobody_reads_does_not_stall_the_server(sqlite_url):
    unread, pipe = os.pipe()
    os.set_blocking(pipe, False)
    with suppress(BlockingIOError):
        while os.write(pipe, b"x" * 512):
            pass
    os.set_blocking(pipe, True)
    command = [*COMMAND, "serve", "--database", sqlite_url, "--port", str(port := free_port())]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=pipe) as process:
        try:
            with Load([port], writers=2) as load:
                load.wait_for(100)
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(unread), os.close(pipe)
