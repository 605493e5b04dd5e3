"""The bytes of a spool file: a version line, then records with checksums. See docs/formats.md."""

import os
import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple
from zlib import crc32

import numpy as np
import orjson
from numpy.typing import NDArray

from trial_ledger.errors import InvalidInput

Trial = dict[str, Any]
"""The fields of TrialIn, with series as arrays that may still hold padding, and maybe `benchmark_times`."""

VERSION_LINE = b"trial-ledger spool 1\n"
MARK = b"\xffTL\xfe"
HEAD = struct.Struct("<4sIIQ")
OWN_SERIES = ("returns", "equity")
SHARED_SERIES = {"timestamps": "<M8[us]", "benchmark": "<f8", "benchmark_times": "<M8[us]"}
SEARCH_BYTES = 2**20


class Damage(NamedTuple):
    data: bytes
    torn: bool
    """The file ends inside a record, as when its writer is killed or is still writing."""


def record(text: bytes, data: bytes) -> bytes:
    return b"".join((HEAD.pack(MARK, crc32(data, crc32(text)), len(text), len(data)), text, data))


class SegmentReader:
    """Reads what the file held when the reader was made. Damage never costs the records around it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, file.seek(0, os.SEEK_END)

    def read(self, offset: int) -> Iterator[tuple[Trial | Damage, int]]:
        """Each trial or stretch of damage from `offset` on, with the offset that follows it."""
        if offset == 0:
            offset = self._after_version()
        shared = lru_cache(maxsize=64)(self._shared_series)
        while offset < self.size:
            if (found := self._record_at(offset)) is None:
                end = self._next_record(offset + 1)
                yield Damage(self._bytes(offset, end), end == self.size and self._is_torn(offset)), end
            else:
                text, data, end = found
                if text:
                    try:
                        trial: Trial | Damage = _decode(text, data, shared)
                    except ValueError, TypeError:
                        trial = Damage(self._bytes(offset, end), torn=False)
                    yield trial, end
            offset = end

    def _after_version(self) -> int:
        start = self._bytes(0, 64)
        if start.startswith(VERSION_LINE):
            return len(VERSION_LINE)
        if newer := re.match(rb"trial-ledger spool (\d+)\n", start):
            raise InvalidInput(
                f"The spool holds a file of format {newer[1].decode()}, from a newer Trial Ledger. "
                "It is untouched: upgrade, then flush again."
            )
        return 0

    def _bytes(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(min(end, self.size) - start)

    def _fits(self, offset: int) -> tuple[int, int, int] | None:
        """The checksum and the two sizes, if a record starts here and ends within the file."""
        if offset + HEAD.size > self.size:
            return None
        self._file.seek(offset)
        mark, checksum, text, data = HEAD.unpack(self._file.read(HEAD.size))
        return (
            (checksum, text, data) if mark == MARK and offset + HEAD.size + text + data <= self.size else None
        )

    def _is_torn(self, offset: int) -> bool:
        """Whether the rest of the file is the start of a record, and not a whole one that is damaged."""
        rest = self._bytes(offset, self.size)
        if len(rest) <= HEAD.size:
            return MARK.startswith(rest[: len(MARK)]) or VERSION_LINE.startswith(rest)
        mark, checksum, _, _ = HEAD.unpack_from(rest)
        return mark == MARK and not self._fits(offset) and crc32(rest[HEAD.size :]) != checksum

    def _record_at(self, offset: int) -> tuple[bytes, bytes, int] | None:
        if head := self._fits(offset):
            text, data = self._file.read(head[1]), self._file.read(head[2])
            if crc32(data, crc32(text)) == head[0]:
                return text, data, offset + HEAD.size + len(text) + len(data)
        return None

    def _next_record(self, offset: int) -> int:
        for start in range(offset, self.size, SEARCH_BYTES):
            for mark in re.finditer(MARK, self._bytes(start, start + SEARCH_BYTES + len(MARK))):
                if self._record_at(start + mark.start()):
                    return start + mark.start()
        return self.size

    def _shared_series(self, offset: int, dtype: str) -> NDArray[Any] | None:
        found = self._record_at(offset) if offset >= 0 else None
        return found and np.frombuffer(found[1], dtype)


def _decode(text: bytes, data: bytes, shared: Any) -> Trial:
    trial = orjson.loads(text)
    if not isinstance(trial, dict):
        raise TypeError
    for field in OWN_SERIES:
        if field in trial:
            trial[field] = np.frombuffer(data, "<f8")
    for field, dtype in SHARED_SERIES.items():
        if field in trial:
            trial[field] = shared(trial[field], dtype)
            if trial[field] is None:
                del trial[field]
                trial["problem"] = f"{field}: Its copy in the spool is damaged. Log the trial again."
    return trial
