"""Keeps database connections and locked files out of forked workers.

A child that inherits a SQLite connection believes that it holds the parent's locks, and can corrupt the
file. So a fork waits for the work in hand, and the connections are closed before it. One hook does all of
this: two would each hold what the other waits for.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Connections(Protocol):
    def disconnect(self) -> None: ...


class File(Protocol):
    def close(self) -> None: ...


_changed = threading.Condition(threading.RLock())
_connected: weakref.WeakSet[Connections] = weakref.WeakSet()
_files: set[File] = set()
_busy = 0
_forking = 0


@contextmanager
def no_fork(connections: Connections) -> Iterator[None]:
    """Wraps each use of a connection. It does not nest."""
    global _busy
    with _changed:
        while _forking:
            _changed.wait()
        _busy += 1
        _connected.add(connections)
    try:
        yield
    finally:
        with _changed:
            _busy -= 1
            _changed.notify_all()


@contextmanager
def uninherited() -> Iterator[set[File]]:
    """The files that a child closes. No fork falls within the block."""
    with _changed:
        yield _files


def _before_fork() -> None:
    global _forking
    _changed.acquire()
    _forking += 1
    _changed.wait_for(lambda: not _busy)
    while _connected:
        _connected.pop().disconnect()


def _in_parent() -> None:
    global _forking
    _forking -= 1
    _changed.notify_all()
    _changed.release()


def _in_child() -> None:
    global _changed, _forking
    _changed, _forking = threading.Condition(threading.RLock()), 0
    for file in list(_files):
        file.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
