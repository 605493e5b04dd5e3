"""Keeps backtests on simulated histories out of the ledger, in the threads and processes that they start too.

A real trial must never be lost to this. So whatever was running before a scenario began is left alone,
and nothing stays muted after it ends.
"""

import hashlib
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import NamedTuple


class _Bystanders(NamedTuple):
    threads: frozenset[threading.Thread]
    children: frozenset[int | None]


class _Running:
    """The scenarios that run in this process, each known by its bystanders."""

    def __init__(self) -> None:
        self.lock, self.scenarios = threading.Lock(), list[_Bystanders]()

    def publish(self) -> None:
        """While any runs, a file tells child processes so, and lists those that it does not concern."""
        marker = _marker(os.getpid())
        if not self.scenarios:
            marker.unlink(missing_ok=True)
            return
        spared = frozenset.intersection(*(each.children for each in self.scenarios))
        draft = marker.with_suffix(".new")
        draft.write_text(" ".join(map(str, spared)))
        draft.replace(marker)


_inside: ContextVar[int | None] = ContextVar("scenario_process", default=None)


@cache
def _running(_pid: int) -> _Running:
    """By process id, so that a fork starts with none."""
    return _Running()


@cache
def _marker(pid: int) -> Path:
    # Children inherit the random key, so a file left by a killed run means nothing to a later one.
    key = hashlib.sha256(multiprocessing.current_process().authkey).hexdigest()[:24]
    return Path(tempfile.gettempdir(), f"trial-ledger-scenario-{key}-{pid}")


@contextmanager
def muted() -> Iterator[None]:
    # joblib keeps its workers between calls, so the scenario may well use older ones.
    children = [child.pid for child in multiprocessing.active_children() if "Loky" not in child.name]
    bystanders = _Bystanders(frozenset(threading.enumerate()), frozenset(children))
    running, token = _running(os.getpid()), _inside.set(os.getpid())
    try:
        with running.lock:
            running.scenarios.append(bystanders)
            running.publish()
        yield
    finally:
        _inside.reset(token)
        with running.lock:
            running.scenarios.remove(bystanders)
            running.publish()


def is_muted() -> bool:
    """Whether the caller works for a scenario, so that its backtests are no trials."""
    pid = os.getpid()
    if scenarios := tuple(_running(pid).scenarios):
        thread = threading.current_thread()
        return _inside.get() == pid or any(thread not in each.threads for each in scenarios)
    if (parent := multiprocessing.parent_process()) is None:
        return False
    try:
        return str(pid) not in _marker(parent.pid).read_text().split()
    except FileNotFoundError:
        return False
