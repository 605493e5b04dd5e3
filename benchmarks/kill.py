"""Kills a server with SIGKILL while writers load it, again and again, then looks for every receipt.

    python -m benchmarks.kill [--kills 100] [--writers 16]

Postgres is the one that TEST_POSTGRES_URL names, else the tests' default.
"""

import argparse
import itertools
import json
import os
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import httpx

from tests.support import Server, new_postgres_database, run_cli

PROJECT = "load"
PATIENCE_SECONDS = 120


class Load:
    """Writers that send single trials and batches over `ports`, each again until it is acknowledged."""

    def __init__(self, ports, writers):
        self.receipts, self.interrupted, self.resent_and_held = [], [], []
        self._ports, self._writers, self._stopping = ports, writers, threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(self._writers)
        self._running = [self._pool.submit(self._write, writer) for writer in range(self._writers)]
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for writer in self._running:
            writer.result()
        self._pool.shutdown()

    def wait_for(self, more):
        """Until this many further trials are acknowledged."""
        due = len(self.receipts) + more
        while len(self.receipts) < due:
            for writer in self._running:
                if writer.done():
                    writer.result()
            time.sleep(0.005)

    def _write(self, writer):
        draw, numbers = random.Random(writer), itertools.count()
        port = self._ports[writer % len(self._ports)]
        with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)) as connection:
            while not self._stopping.is_set():
                trials = [
                    {
                        "id": f"{writer}-{next(numbers)}",
                        "family": f"family-{writer % 3}",
                        "returns": [round(draw.gauss(0, 0.01), 6) for _ in range(50)],
                        "periods_per_year": 252,
                    }
                    for _ in range(draw.choice((1, 1, 10)))
                ]
                self.receipts += self._send(connection, trials)

    def _send(self, connection, trials):
        path, body = ("trials", trials[0]) if len(trials) == 1 else ("trials/batch", {"trials": trials})
        headers, text = {"Content-Type": "application/json"}, json.dumps(body).encode()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                connection.request("POST", f"/v1/projects/{PROJECT}/{path}", text, headers)
                answer = connection.getresponse()
                status, result = answer.status, answer.read()
            except (OSError, HTTPException) as error:
                connection.close()
                if not isinstance(error, ConnectionRefusedError):
                    self.interrupted.append(trials[0]["id"])
                status = 503
            if status != 503:
                assert status in (200, 201), result
                if status == 200:
                    self.resent_and_held.append(trials[0]["id"])
                result = json.loads(result)
                return [item["receipt"] for item in result["results"]] if "results" in result else [result]
            time.sleep(0.05)
        raise TimeoutError("The server did not come back.")


def check_receipts(server, receipts):
    """The chain is the receipts exactly: none lost, none twice, and no gap or fork."""
    project = f"{server.url}/v1/projects/{PROJECT}"
    export = httpx.get(f"{project}/export", timeout=PATIENCE_SECONDS).content
    links = [line for line in map(json.loads, export.splitlines()) if "entry" in line]
    chain = [(seq, json.loads(link["entry"])["id"], link["hash"]) for seq, link in enumerate(links, start=1)]
    assert chain == sorted((receipt["seq"], receipt["id"], receipt["hash"]) for receipt in receipts)
    found = httpx.get(f"{project}/verify", timeout=PATIENCE_SECONDS).json()
    assert (found["ok"], found["trials"]) == (True, len(receipts)), found
    return export


def kill_under_load(server, kills, writers):
    draw = random.Random(0)
    with Load([server.port], writers) as load:
        for _ in range(kills):
            load.wait_for(20)
            time.sleep(draw.uniform(0, 0.1))
            server.kill()
            server.start()
        load.wait_for(20)
    return load


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--writers", type=int, default=16)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, new_postgres_database() as postgres:
        os.environ["TRIAL_LEDGER_HOME"] = folder
        for name, url in {"SQLite": f"sqlite:///{folder}/ledger.db", "Postgres": postgres}.items():
            with Server(url) as server:
                load = kill_under_load(server, arguments.kills, arguments.writers)
                (export := Path(folder) / "export.jsonl").write_bytes(check_receipts(server, load.receipts))
            run_cli("verify", export, check=True)
            print(
                f"{name}: {arguments.kills} kills cut off {len(load.interrupted):,} requests, of which "
                f"{len(load.resent_and_held):,} had committed. All {len(load.receipts):,} receipts resolve, "
                "no trial counts twice, and the chain verifies.",
                flush=True,
            )


if __name__ == "__main__":
    main()
