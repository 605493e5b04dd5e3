"""The service beside MLflow's, on the same kind of database."""

import time
from functools import partial

import httpx
import numpy as np
import orjson
import psutil

from benchmarks.peers.mlflow_server import MlflowServer, log_runs
from benchmarks.peers.race import Result, race, timed
from benchmarks.workloads import DATES, empty_database, noise, trials
from tests.support import Server
from trial_ledger import wire

DAY_TEXTS = DATES.astype("M8[D]").astype(str).tolist()
# Two runs of the same work differ by this much.
AS_FAST = 0.9
JSON = {"content-type": "application/json"}


def post_singly(http, batch):
    for trial in batch:
        body = orjson.dumps({**trial, "timestamps": DAY_TEXTS}, option=orjson.OPT_SERIALIZE_NUMPY)
        assert http.post("/trials", content=body, headers=JSON).status_code == 201


def post_batches(http, batch):
    for first in range(0, len(batch), 1000):
        body = wire.encode_batch(batch[first : first + 1000])
        answer = http.post("/trials/batch", content=body, headers={"content-type": wire.MEDIA_TYPE})
        assert answer.status_code == 201


def project(server, name):
    return httpx.Client(base_url=f"{server.url}/v1/projects/{name}", timeout=600)


def http():
    for kind in ("SQLite", "Postgres"):
        with (
            empty_database(kind) as our_store,
            empty_database(kind) as their_store,
            Server(our_store) as ours,
            MlflowServer(their_store) as theirs,
        ):
            yield from _recording(kind, ours, theirs.client())
            if kind == "Postgres":
                yield _top_hundred(ours, theirs.client())


def _recording(kind, server, mlflow):
    experiment = mlflow.create_experiment("writes")
    with project(server, "writes") as http:
        single, batched, theirs = race(
            partial(_time_each, post_singly, http, 500),
            partial(_time_each, post_batches, http, 5000),
            lambda: timed(log_runs, mlflow, experiment, np.linspace(0, 1, 60)) / 60,
        )
    yield Result(f"One trial a request, {kind}", "MLflow", single, theirs, 10, "trials")
    yield Result(f"Batches of 1,000, {kind}", "MLflow", batched, theirs, 150, "trials")


def _top_hundred(server, mlflow):
    batch, experiment = trials(2000), mlflow.create_experiment("top")
    log_runs(mlflow, experiment, [252**0.5 * t["returns"].mean() / t["returns"].std(ddof=1) for t in batch])
    with project(server, "top") as http:
        post_batches(http, batch)

        def ours():
            page = http.get("/trials", params={"sort": "-sharpe", "limit": 100}).json()
            return [trial["sharpe"] for trial in page["trials"]]

        def theirs():
            runs = mlflow.search_runs([experiment], order_by=["metrics.sharpe DESC"], max_results=100)
            return [run.data.metrics["sharpe"] for run in runs]

        np.testing.assert_allclose(ours(), theirs())
        times = race(lambda: timed(ours), lambda: timed(theirs), rounds=21)
    return Result("Top 100 of 2,000, Postgres", "MLflow", *times, 10)


def growth():
    """Appending to a project of a million trials, beside appending to an empty one."""
    summary = {"family": "sma", "observations": 1260, "periods_per_year": 252}
    for kind in ("SQLite", "Postgres"):
        with (
            empty_database(kind) as large_store,
            empty_database(kind) as empty_store,
            Server(large_store) as large_server,
            Server(empty_store) as empty_server,
            project(large_server, "p") as large,
            project(empty_server, "p") as empty,
        ):
            for sharpes in 45 * noise(100, 10_000):
                post_batches(large, [{**summary, "sharpe": sharpe} for sharpe in sharpes.tolist()])
            # Short laps, so that a slow spell of the machine falls on both.
            for work, post, count, rounds in (
                ("One trial a request", post_singly, 60, 45),
                ("Batches", post_batches, 2000, 15),
            ):
                laps = [partial(_time_each, post, http, count) for http in (large, empty)]
                times = race(*laps, rounds=rounds)
                yield Result(f"{work} after a million, {kind}", "empty", *times, AS_FAST, "trials")


def _time_each(post, http, count):
    return timed(post, http, trials(count)) / count


def start():
    """On a database that exists, until the health check answers."""
    memory = {}

    def boot(kind, url):
        began = time.perf_counter()
        with kind(url) as server:
            took = time.perf_counter() - began
            time.sleep(1)
            parent = psutil.Process(server.process.pid)
            memory[kind] = sum(one.memory_info().rss for one in [parent, *parent.children(recursive=True)])
        return took

    with empty_database("SQLite") as ours, empty_database("SQLite") as theirs:
        times = race(lambda: boot(Server, ours), lambda: boot(MlflowServer, theirs), rounds=3)
    yield Result("Server start", "MLflow", *times, 3)
    yield Result("Memory at rest", "MLflow", memory[Server], memory[MlflowServer], 3, "MB")
