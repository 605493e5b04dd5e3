"""Keeps backtests on simulated histories out of the ledger, also those that are handed to other workers.

Muting goes with the task, never with the worker: a pool may run a real sweep and a scenario side by side.
Python passes no context to threads or processes, so the first scenario wraps the calls that hand work over.
Outside a scenario the wrappers change nothing.
"""

import inspect
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial, wraps
from importlib import import_module
from multiprocessing.pool import Pool
from multiprocessing.process import BaseProcess
from typing import Any

POOL_CALLS = ("apply_async", "map", "map_async", "starmap", "starmap_async", "imap", "imap_unordered")

# Cleared when its scenario ends, which frees any thread that outlives it.
_running: ContextVar[threading.Event | None] = ContextVar("scenario", default=None)


def is_muted() -> bool:
    """Whether the caller works for a scenario, so that its backtests are no trials."""
    return (running := _running.get()) is not None and running.is_set()


@contextmanager
def muted() -> Iterator[None]:
    _wrap_handovers()  # two threads may both do it, which is harmless
    (running := threading.Event()).set()
    token = _running.set(running)
    try:
        yield
    finally:
        running.clear()
        _running.reset(token)


def _call_muted(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with muted():
        return function(*args, **kwargs)


def _call_within(
    running: threading.Event | None, function: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    token = _running.set(running)
    try:
        return function(*args, **kwargs)
    finally:
        _running.reset(token)


def _start_thread(start: Callable[..., Any], thread: Any) -> Any:
    thread.run = partial(_call_within, _running.get(), thread.run)
    return start(thread)


def _start_process(start: Callable[..., Any], process: Any) -> Any:
    process.run = partial(_call_muted, process.run)
    return start(process)


def _submit(submit: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """The task and its callbacks are muted. Workers that a pool starts for them are not."""
    call = inspect.signature(submit).bind(*args, **kwargs)
    for name in ("fn", "func", "callback", "error_callback"):
        if (task := call.arguments.get(name)) is not None:
            call.arguments[name] = partial(_call_muted, task)
    return _call_within(None, submit, *call.args, **call.kwargs)


def _run_parallel(call: Callable[..., Any], parallel: object, iterable: Iterable[Any]) -> Any:
    tasks = ((partial(_call_muted, function), args, kwargs) for function, args, kwargs in iterable)
    return _call_within(None, call, parallel, tasks)


def _wrap(owner: type, name: str, when_muted: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def handover(*args: Any, **kwargs: Any) -> Any:
        return when_muted(original, *args, **kwargs) if is_muted() else original(*args, **kwargs)

    setattr(owner, name, handover)


@cache
def _wrap_handovers() -> None:
    _wrap(threading.Thread, "start", _start_thread)
    _wrap(BaseProcess, "start", _start_process)
    _wrap(ThreadPoolExecutor, "submit", _submit)
    _wrap(ProcessPoolExecutor, "submit", _submit)
    _wrap(Future, "add_done_callback", _submit)
    _wrap(Pool, "__init__", partial(_call_within, None))
    for name in POOL_CALLS:
        _wrap(Pool, name, _submit)
    with suppress(ImportError):
        joblib = import_module("joblib")

        _wrap(joblib.Parallel, "__call__", _run_parallel)
        _wrap(import_module("joblib.externals.loky").ProcessPoolExecutor, "submit", _submit)
