"""Keeps database connections out of forked workers.

A child that inherits a SQLite connection believes that it holds the parent's locks, and can corrupt the
file. So a fork waits for the work in hand, and the connections are closed before it.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from trial_ledger.storage.dialect import Dialect

_changed = threading.Condition(threading.RLock())
_dialects: weakref.WeakSet[Dialect] = weakref.WeakSet()
_busy = 0
_forking = 0


@contextmanager
def no_fork(dialect: Dialect) -> Iterator[None]:
    """Wraps each use of a connection. It does not nest."""
    global _busy
    with _changed:
        while _forking:
            _changed.wait()
        _busy += 1
        _dialects.add(dialect)
    try:
        yield
    finally:
        with _changed:
            _busy -= 1
            _changed.notify_all()


def _before_fork() -> None:
    global _forking
    _changed.acquire()
    _forking += 1
    _changed.wait_for(lambda: not _busy)
    while _dialects:
        _dialects.pop().disconnect()


def _in_parent() -> None:
    global _forking
    _forking -= 1
    _changed.notify_all()
    _changed.release()


def _in_child() -> None:
    global _changed, _forking
    _changed, _forking = threading.Condition(threading.RLock()), 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
