"""What keeps a large project quick must give the answers of a small one."""

import shutil
from contextlib import closing

import numpy as np
import pytest

from tests.support import new_postgres_database
from trial_ledger.chain import identity
from trial_ledger.schemas.listing import TrialQuery
from trial_ledger.services import recording
from trial_ledger.services.intake import draft_trials
from trial_ledger.services.listing import list_trials
from trial_ledger.storage import fingerprints
from trial_ledger.storage.database import Database
from trial_ledger.storage.tables import BLOCK_ENTRIES
from trial_ledger.storage.writer import writer

SUMMARY = {"family": "f", "sharpe": 1.0, "observations": 1260, "periods_per_year": 252}


def log(database, *names):
    batch = [{**SUMMARY, "name": str(name)} for name in names]
    return [result.receipt for result in recording.record_trials(database, "p", batch).results]


@pytest.mark.parametrize("colliding", [False, True])
def test_writers_in_turn_find_each_others_first_runs(database_url, monkeypatch, colliding):
    monkeypatch.setattr(fingerprints, "YOUNG_KEYS", 5)
    monkeypatch.setattr(fingerprints, "PAGE_ENTRIES", 7)
    if colliding:
        whole = identity.fingerprint
        monkeypatch.setattr(identity, "fingerprint", lambda backtest: whole(backtest) % 20)
    rng, first_runs = np.random.default_rng(3), {}
    with closing(Database(database_url)) as one, closing(Database(database_url)) as other:
        for turn in range(90):
            if turn % 25 == 0:
                other.first_runs = fingerprints.Remembered()
            names = rng.integers(250, size=rng.choice([1, 2, 12])).tolist()
            for name, receipt in zip(names, log(rng.choice([one, other]), *names), strict=True):
                assert receipt.repeat_of == first_runs.get(name)
                first_runs.setdefault(name, receipt.id)
                assert receipt.project_trials == len(first_runs)


@pytest.mark.parametrize(("bound", "most"), [("REMEMBERED_ENTRIES", 25), ("REMEMBERED_PROJECTS", 2)])
def test_memory_is_bounded_and_a_forgotten_project_is_read_again(services, monkeypatch, bound, most):
    def repeats(project, count):
        batch = [{**SUMMARY, "name": str(name)} for name in range(count)]
        return recording.record_trials(services.database, project, batch).repeats

    monkeypatch.setattr(fingerprints, bound, most)
    assert [repeats(project, 10) for project in "abcdcab"] == [0, 0, 0, 0, 10, 10, 10]
    held = services.database.first_runs
    assert [held.of(project).end.seq for project in "bd"] == [20, 0]
    assert [repeats("large", 40), repeats("large", 40), held.of("large").end.seq] == [0, 40, 80]


def test_a_write_that_failed_hides_no_first_run(services, database_url):
    def append_then_fail():
        with writer(services.database, "p") as chain:
            recording.append(chain, draft_trials([{**SUMMARY, "name": "lost"}]), None)
            raise KeyError

    (first,) = log(services.database, "a")
    with pytest.raises(KeyError):
        append_then_fail()
    with closing(Database(database_url)) as other:
        (second,) = log(other, "b")
    assert [each.repeat_of for each in log(services.database, "a", "b", "lost")] == [
        first.id,
        second.id,
        None,
    ]


def test_a_backup_can_take_the_place_of_an_open_database(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/backup.db")) as backup:
        kept = log(backup, "a", "b")
    with closing(Database(f"sqlite:///{tmp_path}/ledger.db")) as database:
        log(database, "x", "y", "z")
        database.close()
        shutil.copy(tmp_path / "backup.db", tmp_path / "ledger.db")
        assert [each.repeat_of for each in log(database, "b", "x")] == [kept[1].id, None]


def test_plans_made_while_postgres_was_empty_scan_no_project():
    def rows_read(connection):
        query = "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index"
        return connection.exec_driver_sql(f"{query} WHERE indrelid = 'entries'::regclass").scalar()

    def rows_read_to_log(*names):
        with writer(one, "p") as chain:
            before = rows_read(chain._connection)
            recording.append(chain, draft_trials([{**SUMMARY, "name": name} for name in names]), None)
            return rows_read(chain._connection) - before

    with new_postgres_database() as url, closing(Database(url)) as one, closing(Database(url)) as other:
        for number in range(12):
            log(other, number)
            log(one, number)
            log(one, f"new {number}")
        log(one, *range(100, 2100))
        log(other, "theirs")
        assert rows_read_to_log("theirs", "1000", "fresh") < 50


def test_rankings_are_merged_across_blocks(services):
    count = 2 * BLOCK_ENTRIES + 500
    # Rounded, so that pages end within ties.
    sharpes = np.random.default_rng(5).normal(size=count).round(1).tolist()
    trials = [
        {**SUMMARY, "name": str(seq), "family": "f" if seq % 300 else "rare"}
        | ({"sharpe": sharpe} if seq % 700 else {"sharpe": None, "status": "failed"})
        for seq, sharpe in enumerate(sharpes, start=1)
    ]
    for first in range(0, count, 10_000):
        recording.record_trials(services.database, "p", trials[first : first + 10_000])

    def listed(**query):
        found, cursor = [], None
        while True:
            page = list_trials(services.database, "p", TrialQuery(**query, cursor=cursor))
            found += [trial.seq for trial in page.trials]
            if not (cursor := page.next_cursor):
                return found

    for query, wanted in [
        ({"limit": 1000}, lambda trial: True),
        ({"limit": 7, "family": "rare"}, lambda trial: trial["family"] == "rare"),
        ({"limit": 7, "status": "failed"}, lambda trial: trial["sharpe"] is None),
        (
            {"limit": 90, "family": "f", "min_sharpe": 2, "max_sharpe": 2.5},
            lambda trial: trial["family"] == "f" and 2 <= (trial["sharpe"] or 0) <= 2.5,
        ),
    ]:
        chosen = {seq: trial["sharpe"] for seq, trial in enumerate(trials, start=1) if wanted(trial)}
        unranked = [seq for seq in chosen if chosen[seq] is None]
        ranked = sorted(chosen.keys() - unranked, key=lambda seq: (-chosen[seq], seq))
        assert listed(**query, sort="-sharpe") == ranked + unranked
        assert listed(**query, sort="sharpe") == ranked[::-1] + unranked
