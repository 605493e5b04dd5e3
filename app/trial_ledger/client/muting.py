"""Keeps backtests on simulated histories out of the ledger, in the threads and processes that they start too.

Other threads, and the worker processes that were there before, are left alone. Nothing stays muted once
its scenario has ended.
"""

import hashlib
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path


@dataclass(eq=False)
class _Scenario:
    threads: set[threading.Thread]  # its own, and those that they started
    spared: set[int | None]  # child processes that do other work


_scenarios: dict[int, tuple[_Scenario, ...]] = {}
"""Those that are running, by process id, so that a fork starts with none."""
_locks: dict[int, threading.Lock] = {}


@cache
def _follow_threads() -> None:
    """A thread inherits no context and does not know who started it, so its start has to be wrapped."""
    start = threading.Thread.start

    @wraps(start)
    def followed(thread: threading.Thread) -> None:
        for scenario in _scenarios.get(os.getpid(), ()):
            if threading.current_thread() in scenario.threads:
                scenario.threads.add(thread)
        start(thread)

    threading.Thread.start = followed  # type: ignore[method-assign, assignment]


@cache
def _marker(pid: int) -> Path:
    # Children inherit the random key, so a file left by a killed run means nothing to a later one.
    key = hashlib.sha256(multiprocessing.current_process().authkey).hexdigest()[:24]
    return Path(tempfile.gettempdir(), f"trial-ledger-scenario-{key}-{pid}")


def _update(scenario: _Scenario, *, runs: bool) -> None:
    """While any scenario runs, a file tells child processes so, and lists those that are spared."""
    pid = os.getpid()
    with _locks.setdefault(pid, threading.Lock()):
        others = tuple(each for each in _scenarios.get(pid, ()) if each is not scenario)
        running = _scenarios[pid] = (*others, scenario) if runs else others
        if not running:
            _marker(pid).unlink(missing_ok=True)
            return
        draft = _marker(pid).with_suffix(".new")
        draft.write_text(" ".join(map(str, set.intersection(*(each.spared for each in running)))))
        draft.replace(_marker(pid))


@contextmanager
def muted() -> Iterator[None]:
    _follow_threads()
    # joblib keeps its workers between calls, so the scenario may well use older ones.
    spared = {child.pid for child in multiprocessing.active_children() if "Loky" not in child.name}
    scenario = _Scenario({threading.current_thread()}, spared)
    try:
        _update(scenario, runs=True)
        yield
    finally:
        _update(scenario, runs=False)


def is_muted() -> bool:
    """Whether the caller works for a scenario, so that its backtests are no trials."""
    pid = os.getpid()
    if running := _scenarios.get(pid):
        return any(threading.current_thread() in scenario.threads for scenario in running)
    if (parent := multiprocessing.parent_process()) is None:
        return False
    try:
        return str(pid) not in _marker(parent.pid).read_text().split()
    except FileNotFoundError:
        return False
