"""The server's log: one JSON object a line, on standard error. It never holds a body, a query or a header."""

import logging
import os
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePath

import orjson

from trial_ledger import settings
from trial_ledger.errors import InvalidInput

LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}
HELD_LINES = 10_000
GATHER_SECONDS = 0.05
# A pipe keeps a write of this size whole, so the lines of several workers don't mix.
ATOMIC_BYTES = 4096
STANDARD_ERROR = 2


class _Stream:
    """Writes from a thread of its own, so that a slow or full log never holds up a trial."""

    def __init__(self, threshold: int) -> None:
        self.threshold = threshold
        self._lines: deque[bytes] = deque(maxlen=HELD_LINES)
        self._due, self._idle = threading.Event(), threading.Event()
        threading.Thread(target=self._drain, name="log", daemon=True).start()

    def add(self, line: bytes) -> None:
        self._lines.append(line)
        if not self._due.is_set():
            self._due.set()

    def flush(self) -> None:
        for _ in range(2):  # the first may end a round that began before the last line
            self._idle.clear()
            self._due.set()
            if not self._idle.wait(timeout=1):
                return

    def _drain(self) -> None:
        while self._due.wait():
            time.sleep(GATHER_SECONDS)
            self._due.clear()
            while self._lines:
                text = self._lines.popleft()
                while self._lines and len(text) + len(self._lines[0]) <= ATOMIC_BYTES:
                    text += self._lines.popleft()
                with suppress(OSError):
                    os.write(STANDARD_ERROR, text)
            self._idle.set()


class _Handler(logging.Handler):
    """Takes the records of uvicorn and of other libraries."""

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, object] = {"logger": record.name, "message": _text(record.getMessage().strip())}
        if record.exc_info and (error := record.exc_info[1]):
            # Its message and its locals may quote a user's returns or parameters.
            frames = traceback.extract_tb(error.__traceback__)
            fields["error"] = type(error).__name__
            fields["frames"] = [
                f"{'/'.join(PurePath(each.filename).parts[-2:])}:{each.lineno}" for each in frames
            ]
        log("error" if record.levelno >= logging.ERROR else "warning", "message", **fields)


_stream: _Stream | None = None


def start() -> None:
    """Until this is called, as in an app that another program hosts, nothing is logged."""
    global _stream
    if _stream:
        return
    level = (settings.setting("LOG_LEVEL") or "info").lower()
    if level not in LEVELS:
        raise InvalidInput(f"TRIAL_LEDGER_LOG_LEVEL is unknown. Set it to one of: {', '.join(LEVELS)}.")
    _stream = _Stream(LEVELS[level])
    logging.basicConfig(level=logging.WARNING, handlers=[_Handler()], force=True)
    logging.captureWarnings(capture=True)


def log(level: str, event: str, **fields: object) -> None:
    if _stream and LEVELS[level] >= _stream.threshold:
        line = {"time": datetime.now(UTC), "level": level, "event": event, **fields}
        _stream.add(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z))


def flush() -> None:
    if _stream:
        _stream.flush()


def _text(message: str) -> str:
    return message.encode(errors="replace").decode()
