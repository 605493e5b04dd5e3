"""The statistics, and the whole report."""

import itertools

import numpy as np

from benchmarks.peers.older import in_older_python
from benchmarks.peers.race import Result, race, timed
from benchmarks.peers.service import post_batches, project
from benchmarks.workloads import empty_database, noise, trials
from tests.support import Server
from trial_ledger import analysis


def pbo():
    # Whole blocks: the two drop leftover rows at opposite ends.
    matrix = np.ascontiguousarray(noise(1000, days=1264).T)
    with in_older_python("phacker==0.1.0", "phacker.cscv:cscv", matrix, S=16) as lap:
        assert abs(analysis.pbo(matrix, blocks=16).probability - lap()[1][0]) < 1e-12
        times = race(lambda: timed(analysis.pbo, matrix, blocks=16), lambda: lap()[0], rounds=11)
    yield Result("PBO, 16 blocks, 1,000 trials", "phacker", *times, 3)


def skill():
    # Seeded, because the check below allows for sampling error only most of the time.
    field = noise(1000, rng=np.random.default_rng(1))
    matrix = np.ascontiguousarray(field.T)
    with in_older_python(
        "sharpebench==0.28.0", "sharpebench:spa_consistent_pvalue", field, n_boot=1000
    ) as lap:
        ours, theirs = analysis.skill_test(matrix), lap()[1]
        assert ours.draws >= 999
        # Two bootstraps of one null, each with its own sampling error and block length.
        assert abs(ours.p_value - theirs) < 0.15, (ours.p_value, theirs)
        times = race(lambda: timed(analysis.skill_test, matrix), lambda: lap()[0])
    yield Result("Skill test, 1,000 trials, 1,000 draws", "sharpebench", *times, 8)


def report():
    """Over HTTP from SQLite. A new trial before each lap makes the server compute it all again."""
    batch, numbers = trials(10_000), itertools.count(10_000)
    returns = np.array([trial["returns"] for trial in batch], dtype=np.float32)
    with empty_database("SQLite") as url, Server(url) as server, project(server, "report") as http:
        post_batches(http, batch)

        def ask():
            return timed(lambda: http.get("/report").raise_for_status().json())

        def changed():
            post_batches(http, trials(1, next(numbers)))
            return ask()

        fresh, again, correlation = race(changed, ask, lambda: timed(np.corrcoef, returns, dtype=np.float32))
    yield Result("Report on 10,000 trials", "their float32 correlations", fresh, correlation, 1 / 3)
    yield Result("The same report again", "the first time", again, fresh, 20)
