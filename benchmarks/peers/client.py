"""The Python client and the command line."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.peers.race import Result, race, timed
from benchmarks.workloads import DATES, empty_database, noise, params
from trial_ledger import Ledger


def log():
    """Each lap starts on an empty store, and ends when every trial is in it."""
    import optuna
    from optuna.storages import JournalStorage
    from optuna.storages.journal import JournalFileBackend

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    index = pd.DatetimeIndex(DATES)

    def ours(count=10_000):
        series = [pd.Series(returns, index) for returns in noise(count)]

        def sweep():
            for number, returns in enumerate(series):
                ledger.log(family="sma", params=params(number), returns=returns)
            ledger.flush()

        with empty_database("SQLite") as url, Ledger("bench", url=url) as ledger:
            took = timed(sweep)
            assert ledger.trials(sort="-seq", limit=1)[0].seq == count
        return took / count

    def theirs(count=1000):
        def objective(trial):
            return trial.suggest_int("fast", 0, 99) / trial.suggest_int("slow", 100, 199)

        with tempfile.TemporaryDirectory() as folder:
            storage = JournalStorage(JournalFileBackend(f"{folder}/journal.log"))
            study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(0))
            return timed(study.optimize, objective, n_trials=count) / count

    yield Result("`log` until stored", "Optuna's journal file", *race(ours, theirs), 5, "trials")


def python(code):
    return lambda: timed(subprocess.run, [sys.executable, "-c", code], check=True)


def imports():
    times = race(python("from trial_ledger import Ledger"), python("import trialgate"), rounds=21)
    yield Result("Start Python and import the client", "trialgate", *times, 1)


def check():
    with tempfile.TemporaryDirectory() as folder:
        frame = pd.DataFrame(noise(1000).T, index=pd.DatetimeIndex(DATES, name="date")).add_prefix("trial_")
        frame.to_csv(path := f"{folder}/returns.csv", float_format="%.6f")
        command = [Path(sys.executable).with_name("trial-ledger"), "check", path]
        times = race(
            lambda: timed(subprocess.run, command, check=True, capture_output=True),
            python(f"import pandas; pandas.read_csv({path!r}, index_col=0)"),
        )
    yield Result("`check` on a CSV of 1,000 trials", "pandas imports and reads it", *times, 0.5)
