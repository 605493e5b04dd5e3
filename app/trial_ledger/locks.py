"""Locks between processes, which end with their holder."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from trial_ledger.forks import uninherited

POLL_SECONDS = 0.002


class LockableFile:
    """A file open for appending. A forked child does not inherit it, and so never holds its lock."""

    def __init__(self, path: Path) -> None:
        with uninherited() as files:
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
            self.descriptor = os.open(path, flags, 0o600)
            files.add(self)

    def try_lock(self) -> bool:
        try:
            if sys.platform == "win32":
                import msvcrt

                # Windows bars others from reading a locked range, so lock one that holds no data.
                os.lseek(self.descriptor, 2**31 - 2, os.SEEK_SET)
                msvcrt.locking(self.descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError, PermissionError:
            return False
        return True

    def close(self) -> None:
        with uninherited() as files:
            if self in files:
                files.remove(self)
                os.close(self.descriptor)


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Raises TimeoutError if the lock stays taken for `patience` seconds."""
    deadline = time.monotonic() + patience
    with closing(LockableFile(path)) as file:
        while not file.try_lock():
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{path.name} is locked")
            time.sleep(POLL_SECONDS)
        yield
