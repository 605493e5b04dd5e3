"""Private files that are replaced whole, and locks that end with their process."""

import os
import sys
import threading
from collections.abc import Iterable
from pathlib import Path

from trial_ledger import settings

_open: set["LockableFile"] = set()
# Keeps a fork from falling between the opening of a file and the note of it.
_opening = threading.RLock()


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    with settings.private_file(path) as file:
        file.writelines(chunks)


class LockableFile:
    """A file open for appending. A forked child does not inherit it, and so never holds its lock."""

    def __init__(self, path: Path) -> None:
        with _opening:
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
            self.descriptor = os.open(path, flags, 0o600)
            _open.add(self)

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
        except (BlockingIOError, PermissionError):
            return False
        return True

    def close(self) -> None:
        with _opening:
            if self in _open:
                _open.remove(self)
                os.close(self.descriptor)


def _close_in_child() -> None:
    for file in list(_open):
        file.close()
    _opening.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_opening.acquire, after_in_parent=_opening.release, after_in_child=_close_in_child
    )
