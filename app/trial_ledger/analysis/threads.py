"""Keeps BLAS to one thread while statistics are computed.

They are many small matrix products. When a sweep holds the other cores, BLAS's threads wait for each other
at every one of them, and the whole takes up to ten times as long.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)
_lock, _limit = threading.Lock(), ExitStack()
_callers = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first caller sets it and the last one lifts it."""
    global _callers
    with _lock:
        if not _callers:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _limit.close()
