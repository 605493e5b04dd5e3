"""A folder of trials on their way to one project at one destination. Each process appends to its own file."""

import os
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import orjson
from numpy.typing import NDArray

from trial_ledger import settings
from trial_ledger.client.destination import place
from trial_ledger.client.params import plain
from trial_ledger.client.segments import OWN_SERIES, SHARED_SERIES, VERSION_LINE, Trial, record
from trial_ledger.errors import Unavailable
from trial_ledger.locks import LockableFile

SEGMENT_BYTES = 2**28
REMEMBERED_SERIES = 8


class SegmentWriter:
    """Holds the lock on its file from before the first byte until it is closed or its process ends."""

    def __init__(self, path: Path) -> None:
        self.file, self.size = LockableFile(path), 0
        self._shared: list[tuple[bytes, int]] = []
        self.file.try_lock()
        self._write(VERSION_LINE)

    def append(self, trial: Trial) -> None:
        header, data = trial.copy(), b""
        for field in OWN_SERIES:
            if field in header:
                data, header[field] = header[field].tobytes(), True
        for field in SHARED_SERIES:
            if field in header:
                header[field] = self._offset_of(header[field])
        try:
            text = orjson.dumps(header)
        except orjson.JSONEncodeError:
            text = orjson.dumps({key: plain(value) for key, value in header.items()})
        self._write(record(text, data))

    def _offset_of(self, series: NDArray[Any]) -> int:
        """A sweep's calendar and benchmark are written once."""
        data = series.tobytes()
        for known, offset in self._shared:
            if known == data:
                return offset
        self._shared = [(data, self.size), *self._shared[:REMEMBERED_SERIES]]
        self._write(record(b"", data))
        return self._shared[0][1]

    def _write(self, data: bytes) -> None:
        self.size += len(data)
        while (written := os.write(self.file.descriptor, data)) < len(data):
            data = data[written:]


class Spool:
    def __init__(self, home: Path, destination: str, project: str) -> None:
        self.home, self.destination, self.project = home, destination, project
        self.folder = home / "spool" / place(destination, project)
        self.start_afresh()

    def start_afresh(self) -> None:
        """Also for a forked child, which must not share its parent's file or lock."""
        self._lock = threading.Lock()
        self._writer: SegmentWriter | None = None

    def create(self) -> None:
        if not (about := self.folder / "about.json").exists():
            for folder in (self.home, self.folder.parent, self.folder):
                settings.private_folder(folder)
            names = {"destination": self.destination, "project": self.project}
            settings.write_whole(about, [orjson.dumps(names)])

    def append(self, trial: Trial) -> None:
        """Once this returns, the trial outlives the process."""
        with self._lock:
            try:
                if self._writer is None:
                    self.create()
                    name = f"{time.time_ns():016x}-{os.urandom(6).hex()}.spool"
                    self._writer = SegmentWriter(self.folder / name)
                self._writer.append(trial)
                if self._writer.size > SEGMENT_BYTES:
                    self._close()
            except BaseException as error:
                self._close()  # nothing may follow a record that is cut short
                if not isinstance(error, OSError):
                    raise
                raise Unavailable(
                    f"The trial was not logged: can't write to {self.folder}: {error.strerror}. "
                    "Free some space, or set TRIAL_LEDGER_HOME to a writable folder."
                ) from error

    def seal(self) -> None:
        """End this process's file, so that it can be deleted once it is delivered."""
        with self._lock:
            self._close()

    def _close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.file.close()

    def segments(self) -> list[Path]:
        """The files of every process, oldest first."""
        return settings.listed(self.folder, "*.spool")

    def is_waiting(self) -> bool:
        with suppress(FileNotFoundError):
            return any(path.stat().st_size > delivered(path) for path in self.segments())
        return True


def spools(home: Path) -> list[Spool]:
    paths = (path for each in settings.listed(home / "spool") for path in settings.listed(each, "about.json"))
    about = (orjson.loads(path.read_bytes()) for path in paths)
    return [Spool(home, names["destination"], names["project"]) for names in about]


def is_sealed(segment: Path) -> bool:
    """Whether its writer is done or dead. An empty file's writer may be about to take the lock."""
    if (status := segment.stat()).st_size == 0:
        return time.time() - status.st_mtime > 86_400
    with closing(LockableFile(segment)) as file:
        return file.try_lock()


def delivered(segment: Path) -> int:
    """The offset up to which the ledger has answered. If the note is lost, all is sent again, as retries."""
    try:
        return max(0, int(segment.with_suffix(".sent").read_bytes()))
    except FileNotFoundError, ValueError:
        return 0


def mark_delivered(segment: Path, offset: int) -> None:
    settings.write_whole(segment.with_suffix(".sent"), [b"%d" % offset])


def remove(segment: Path) -> None:
    segment.unlink()
    segment.with_suffix(".sent").unlink(missing_ok=True)
