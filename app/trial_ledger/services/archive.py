"""An export as a file: its lines in order, and its series by digest."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from trial_ledger.chain import lines
from trial_ledger.chain.entries import Entry, decode
from trial_ledger.chain.lines import Line, Link, Series
from trial_ledger.errors import Conflict

Progress = Callable[[str, int, int | None], None]
"""Told the name of a step, the bytes that it has read, and their total if that is known."""

PROGRESS_BYTES = 2**21


class Archive:
    def __init__(self, file: IO[bytes], progress: Progress | None = None) -> None:
        self._file, self._progress = file, progress
        self._offsets: dict[str, int] = {}
        self.size = file.seek(0, os.SEEK_END)
        self._state = self._file_state()

    def _file_state(self) -> tuple[int, int]:
        state = os.fstat(self._file.fileno())
        return state.st_size, state.st_mtime_ns

    def require_unchanged(self) -> None:
        if self._file_state() != self._state:
            raise Conflict(
                "The file changed while it was being read. Wait until it is whole, then try again."
            )

    def text(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def _text_at(self, offset: int) -> bytes:
        self._file.seek(offset)
        return self._file.readline(lines.LONGEST_LINE)

    def first_line(self) -> Line | None:
        return lines.read(self._text_at(0))

    def lines(self, step: str) -> Iterator[Line | None]:
        """None stands for a line that no export holds."""
        offset = due = 0
        while text := self._text_at(offset):
            if type(line := lines.read(text)) is Series:
                self._offsets.setdefault(line.digest, offset)
            offset += len(text)
            if self._progress and offset >= due:
                self._progress(step, offset, self.size)
                due = offset + PROGRESS_BYTES
            yield line

    def entries(self, step: str) -> Iterator[Entry]:
        return (decode(line.text) for line in self.lines(step) if type(line) is Link)

    def read_series(self, digests: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """A chain.entries.SeriesReader, for the series that `lines` has passed."""
        for digest in sorted(set(digests), key=self._offsets.__getitem__):
            if type(line := lines.read(self._text_at(self._offsets[digest]))) is Series:
                yield line
            else:
                self.require_unchanged()


@contextmanager
def open_archive(path: Path, progress: Progress | None = None) -> Iterator[Archive]:
    with path.open("rb", buffering=2**16) as file:
        if file.seekable():
            yield Archive(file, progress)
            return
        # A pipe can be read only once.
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            yield Archive(copy, progress)
