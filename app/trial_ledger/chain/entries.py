"""The entries of a project's chain, and how each is written and hashed.

An entry is a JSON object. Its hash is the SHA-256 of its stored text, and it names the hash of
the entry before it. A key without a value is left out. Times are ISO 8601 in UTC, without a suffix.
"""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from typing import Any

import orjson

GENESIS = "0" * 64

Entry = dict[str, Any]
"""docs/formats.md lists the keys of each kind."""

SeriesReader = Callable[[Iterable[str]], Iterator[tuple[str, bytes]]]
"""Yields (digest, bytes) once for each distinct digest asked for, in any order, a few at a time."""

SERIES_KEYS = ("returns", "timestamps", "benchmark")
"""Keys whose value is the digest of a series: little-endian float64, or int64 microseconds."""


def encode(entry: Entry) -> bytes:
    return orjson.dumps(entry, option=orjson.OPT_SORT_KEYS)


def decode(text: str | bytes) -> Entry:
    entry: Entry = orjson.loads(text)
    return entry


def digest(data: bytes) -> str:
    """The hash of an entry's text, and the name of a series."""
    return sha256(data).hexdigest()


def series_of(entry: Entry) -> list[str]:
    return [entry[key] for key in SERIES_KEYS if key in entry]
