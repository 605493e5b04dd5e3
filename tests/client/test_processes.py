"""Threads, workers and killed processes lose nothing and count nothing twice."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import pytest

from tests.client.workers import backtest, numbers_in
from tests.support import ROOT, free_port, run_cli
from trial_ledger import InvalidInput, Ledger, Refused, Unavailable
from trial_ledger.client import outbox

START = "from tests.client.workers import *; from trial_ledger import Ledger; import os, sys\n"


def python(code, **options):
    return subprocess.Popen([sys.executable, "-c", START + code], cwd=ROOT, text=True, **options)


def test_a_process_killed_right_after_log():
    child = python("ledger = Ledger('p'); [backtest(ledger, n) for n in range(30)]; os.kill(os.getpid(), 9)")
    assert child.wait() == -signal.SIGKILL
    assert run_cli("flush").returncode == 0
    assert not list(Ledger("p")._outbox.spool.segments())
    assert numbers_in(Ledger("p")) == list(range(30))


def test_processes_killed_while_they_log_and_deliver():
    code = """ledger = Ledger('p')
for n in range({}, 10**6, 3):
    backtest(ledger, n)
    print(n, flush=True)
    if n % 7 == 0: ledger.flush()"""
    children = [python(code.format(first), stdout=subprocess.PIPE) for first in range(3)]
    confirmed = set()
    for child in children:
        confirmed.update(int(child.stdout.readline()) for _ in range(100))
        child.kill()
        confirmed.update(map(int, child.stdout.read().split()))
        child.communicate()
    ledger = Ledger("p")
    stored = numbers_in(ledger)
    assert len(stored) == len(set(stored))
    assert confirmed <= set(stored)
    assert ledger.verify().ok


def test_processes_with_homes_of_their_own_deliver_to_one_file_as_they_exit(tmp_path):
    url = f"sqlite:///{tmp_path / 'shared.db'}"
    code = "os.environ['TRIAL_LEDGER_HOME'] += '{0}'; ledger = Ledger('p', {1!r})\n"
    code += "for n in range({0}, 200, 3): backtest(ledger, n)"
    assert [child.wait() for child in [python(code.format(first, url)) for first in range(3)]] == [0] * 3
    assert numbers_in(Ledger("p", url)) == list(range(200))


def test_threads_that_log_and_flush(ledger):
    def work(number):
        backtest(ledger, number)
        if number % 50 == 0:
            ledger.flush()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(600)))
    assert numbers_in(ledger) == list(range(600))


def test_trials_arrive_without_a_flush(ledger):
    backtest(ledger, 1)
    while ledger._outbox.spool.segments():
        time.sleep(0.02)
    assert ledger._outbox.courier.tally.recorded == 1


@pytest.mark.parametrize(
    ("either", "method"),
    [("embedded", "fork"), ("http", "fork"), ("embedded", "spawn"), ("embedded", "forkserver")],
    indirect=["either"],
)
def test_workers_of_a_pool_alive_and_terminated(either, method):
    backtest(either, -1)
    with multiprocessing.get_context(method).Pool(2) as pool:
        ids = pool.map(partial(backtest, either), range(20))
        assert numbers_in(either) == list(range(-1, 20))
        ids += pool.map(partial(backtest, either), range(20, 40))
    assert [trial.id for trial in sorted(either.trials(), key=lambda trial: trial.params["n"])][1:] == ids


def test_a_forked_worker_delivers_as_it_ends(ledger):
    worker = multiprocessing.get_context("fork").Process(target=backtest, args=(ledger, 1))
    worker.start(), worker.join()
    assert not ledger._outbox.spool.segments()
    assert numbers_in(ledger) == [1]


def test_forks_while_the_sender_is_at_work(ledger, monkeypatch):
    monkeypatch.setattr(outbox, "GATHER_SECONDS", 0.001)
    workers = []
    for number in range(0, 24, 2):
        backtest(ledger, number)
        time.sleep(number / 4000)
        workers.append(
            multiprocessing.get_context("fork").Process(target=backtest, args=(ledger, number + 1))
        )
        workers[-1].start()
    assert [worker.join() or worker.exitcode for worker in workers] == [0] * 12
    assert numbers_in(ledger) == list(range(24))


def test_joblib(ledger):
    with joblib.parallel_config("loky", idle_worker_timeout=1):
        joblib.Parallel(2)(joblib.delayed(backtest)(ledger, number) for number in range(30))
    assert numbers_in(ledger) == list(range(30))


def test_a_dask_cluster_whose_workers_go_away(shared_server):
    from distributed import Client

    ledger = Ledger("dask", shared_server.url)
    with Client(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        futures = cluster.map(partial(backtest, ledger), range(30))
        cluster.gather(futures)
        # Dask computes again what the dead worker held. Those are re-runs.
        os.kill(next(iter(cluster.run(os.getpid).values())), signal.SIGKILL)
        cluster.gather(futures + cluster.map(partial(backtest, ledger), range(30, 40)))
    assert sorted(trial.params["n"] for trial in ledger.trials() if not trial.repeat_of) == list(range(40))


def on_another_machine(ledger, monkeypatch, home):
    pickled = pickle.dumps(ledger)
    monkeypatch.setattr("platform.node", lambda: "another")
    monkeypatch.setenv("TRIAL_LEDGER_HOME", f"{home}-elsewhere")
    return pickled


def test_a_worker_on_another_machine_delivers_before_log_returns(shared_server, monkeypatch, home):
    ledger = Ledger("remote", shared_server.url)
    backtest(pickle.loads(on_another_machine(ledger, monkeypatch, home)), 1)
    assert numbers_in(ledger) == [1]


def test_a_worker_on_another_machine_says_so_if_it_cannot(monkeypatch, home):
    ledger = Ledger("remote", f"http://127.0.0.1:{free_port()}", timeout=0.1)
    copy = pickle.loads(on_another_machine(ledger, monkeypatch, home))
    with pytest.raises(Unavailable, match="safe in"):
        backtest(copy, 1)


def test_a_worker_on_another_machine_raises_for_a_trial_that_does_not_count(shared_server, monkeypatch, home):
    ledger = Ledger("remote refusals", shared_server.url)
    copy = pickle.loads(on_another_machine(ledger, monkeypatch, home))
    with pytest.raises(Refused, match="periods_per_year"):
        copy.log(returns=[0.01, 0.02, -0.01])
    copy.log(returns=[])
    assert [trial.status for trial in ledger.trials()] == ["failed"]


def test_a_local_file_is_not_shared_with_another_machine(ledger, monkeypatch, home):
    pickled = on_another_machine(ledger, monkeypatch, home)
    with pytest.raises(InvalidInput, match="several machines"):
        pickle.loads(pickled)
