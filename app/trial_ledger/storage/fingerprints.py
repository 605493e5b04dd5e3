"""Finds a project's first runs by their fingerprints, in memory.

Fingerprints come in no order, so in a large index on disk each new trial would rewrite a page of its own.
A process reads a project's fingerprints once, and after that only those that other processes have added.
"""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, Text, bindparam, cast, func, select

from trial_ledger.chain.entries import GENESIS
from trial_ledger.storage.dialect import run
from trial_ledger.storage.tables import entries

# Adding to the sorted array copies it, so new keys wait in a dict until they are this share of it.
YOUNG_SHARE, YOUNG_KEYS = 1 / 64, 256
PAGE_ENTRIES = 200_000
# About 200 MB.
REMEMBERED_PROJECTS, REMEMBERED_ENTRIES = 256, 10_000_000

Pairs = Sequence[tuple[int, int]] | NDArray[np.int64]
"""The fingerprint and the seq of each of some first runs."""


class End(NamedTuple):
    """The last of a chain's first entries. Its hash vouches for them all."""

    seq: int = 0
    hash: str = GENESIS


class FirstRuns:
    """One project's, up to `end`. They say nothing of a chain that does not hold that entry."""

    def __init__(self, project: str) -> None:
        self._project, self._lock = project, threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self.end = End()
        self._old = np.empty((2, 0), np.int64)  # fingerprints in rising order, and their seqs
        self._young: dict[int, tuple[int, ...]] = {}

    def find(self, fingerprints: Sequence[int]) -> tuple[End, set[int]]:
        """The end, and the seqs up to it that have these fingerprints."""
        with self._lock:
            found = {seq for fingerprint in fingerprints for seq in self._young.get(fingerprint, ())}
            # In order, so that each search finds most of its way in the processor's cache.
            keys, wanted = self._old[0], np.array(sorted(fingerprints), np.int64)
            starts, stops = (keys.searchsorted(wanted, side).tolist() for side in ("left", "right"))
            for start, stop in zip(starts, stops, strict=True):
                if start < stop:
                    found.update(self._old[1, start:stop].tolist())
            return self.end, found

    def extend(self, since: End, pairs: Pairs, end: End) -> None:
        """With the entries after `since`. Should their commit fail, `end` is in no chain."""
        with self._lock:
            if self.end == since:
                self._add(pairs, end)

    def catch_up(self, connection: Connection, head: End) -> None:
        with self._lock:
            # A commit may have failed, or a backup may have taken the database's place.
            if run(connection, _hash_query(), project=self._project, seq=self.end.seq) != [(self.end.hash,)]:
                self._forget()
            if self.end.seq < head.seq:
                pages = []
                for after in range(self.end.seq, head.seq, PAGE_ENTRIES):
                    until = min(after + PAGE_ENTRIES, head.seq)
                    [(text,)] = run(
                        connection, _pairs_query(), project=self._project, after=after, until=until
                    )
                    pages.append(np.fromstring(text or "", np.int64, sep=" "))
                self._add(np.concatenate(pages).reshape(-1, 2), head)

    def _add(self, pairs: Pairs, end: End) -> None:
        if len(self._young) + len(pairs) <= YOUNG_KEYS + YOUNG_SHARE * self._old.shape[1]:
            for fingerprint, seq in pairs:
                self._young[int(fingerprint)] = (*self._young.get(fingerprint, ()), int(seq))
        else:
            young = [(fingerprint, seq) for fingerprint, seqs in self._young.items() for seq in seqs]
            new = np.vstack([np.asarray(each, np.int64).reshape(-1, 2) for each in (young, pairs)])
            new = new[new[:, 0].argsort()].T
            self._old, self._young = np.insert(self._old, self._old[0].searchsorted(new[0]), new, axis=1), {}
        self.end = end


class Remembered:
    """The first runs of the projects last written to. The newest is kept whatever its size."""

    def __init__(self) -> None:
        self._projects, self._lock = OrderedDict[str, FirstRuns](), threading.Lock()

    def of(self, project: str) -> FirstRuns:
        with self._lock:
            held = self._projects
            held[project] = found = held.pop(project, None) or FirstRuns(project)
            size = sum(each.end.seq for each in held.values())
            while len(held) > (REMEMBERED_PROJECTS if size <= REMEMBERED_ENTRIES else 1):
                size -= held.popitem(last=False)[1].end.seq
            return found


_IN_PROJECT = entries.c.project == bindparam("project")


def from_seq(seq: ColumnElement[int]) -> Select[Any]:
    """The hash of the entry at `seq`, or else of the next.

    Asked for in order, since without that a plan made while the table was small would scan the project.
    """
    return select(entries.c.hash).where(_IN_PROJECT, entries.c.seq >= seq).order_by(entries.c.seq).limit(1)


@cache
def _hash_query() -> Select[Any]:
    return from_seq(bindparam("seq"))


@cache
def _pairs_query() -> Select[Any]:
    fingerprint, seq = entries.c.fingerprint, entries.c.seq
    pairs = (
        select((cast(fingerprint, Text) + " " + cast(seq, Text)).label("pair"))
        .where(_IN_PROJECT, seq > bindparam("after"), seq <= bindparam("until"), fingerprint.is_not(None))
        .order_by(seq)
        .subquery()
    )
    # One text is read several times faster than a row for each.
    return select(func.aggregate_strings(pairs.c.pair, " "))
