"""A process that is stopped while it holds a project's lock on Postgres must not block the others."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from tests.audit.ledgers import SUMMARY
from tests.support import new_postgres_database
from trial_ledger.client.transport import retrying
from trial_ledger.errors import Unavailable
from trial_ledger.services.recording import record_trials
from trial_ledger.storage import postgres
from trial_ledger.storage.database import Database
from trial_ledger.storage.writer import writer

# Stops itself once it has sent a statement that starts with the given word.
FREEZES = f"""
import os, signal, sys
import psycopg
from trial_ledger.client.transport import retrying
from trial_ledger.services.recording import record_trials
from trial_ledger.storage.database import Database

url, word, count = sys.argv[1:]
database, execute, write_row = Database(url), psycopg.Connection.execute, psycopg.Copy.write_row

def freeze():
    psycopg.Connection.execute, psycopg.Copy.write_row = execute, write_row
    os.kill(os.getpid(), signal.SIGSTOP)

def execute_and_freeze(connection, statement, *arguments):
    cursor = execute(connection, statement, *arguments)
    if statement.startswith(word):
        freeze()
    return cursor

psycopg.Connection.execute, psycopg.Copy.write_row = execute_and_freeze, lambda *_: freeze()
trials = [dict({SUMMARY!r}, id=str(number), name=str(number)) for number in range(int(count))]
print(retrying(lambda: record_trials(database, "p", trials), 30).results[-1].receipt.project_trials)
"""


@pytest.fixture
def url():
    with new_postgres_database() as url:
        yield url


@pytest.fixture
def impatient(url, monkeypatch):
    monkeypatch.setattr(postgres, "SESSION", (*postgres.SESSION, "SET lock_timeout = '50ms'"))
    with closing(Database(url)) as database:
        yield database


def log(database, name):
    return record_trials(database, "p", [{**SUMMARY, "name": name}]).results[0].receipt


@contextmanager
def frozen(url, word, count):
    command = [sys.executable, "-c", FREEZES, url, word, str(count)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            time.sleep(0.5)  # for Postgres to run what was sent
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(("word", "count"), [("SELECT set_config", 1), ("WITH row_0", 1), ("COPY", 20)])
def test_a_frozen_writer_loses_the_lock_and_then_counts_once(url, impatient, monkeypatch, word, count):
    with frozen(url, word, count) as process:
        for _ in range(2):
            with pytest.raises(Unavailable, match="lock timeout"):
                log(impatient, "other")
        monkeypatch.setattr(postgres, "HUNG_SECONDS", 0.2)
        assert retrying(lambda: log(impatient, "other"), 10).seq == 1
        process.send_signal(signal.SIGCONT)
        assert int(process.stdout.read()) == count + 1


def test_a_writer_of_another_project_is_left_alone(url, impatient, monkeypatch):
    monkeypatch.setattr(postgres, "HUNG_SECONDS", 0)
    with closing(Database(url)) as other, writer(other, "q") as bystander:
        with pytest.raises(Unavailable), writer(other, "p"):
            retrying(lambda: log(impatient, "a"), 10)
        assert bystander.end() is None


def test_a_lock_timeout_at_any_use_of_a_connection_is_followed_by_a_good_retry(url, impatient):
    """Statements are prepared at their sixth use, which a timeout may cut short."""
    with closing(Database(url)) as other:
        for uses in range(8):
            for number in range(uses):
                log(impatient, f"{uses} {number}")
            with writer(other, "p"), pytest.raises(Unavailable, match="lock timeout"):
                log(impatient, str(uses))
            assert log(impatient, str(uses)).repeat_of is None
        assert log(impatient, "7").project_trials == 36
