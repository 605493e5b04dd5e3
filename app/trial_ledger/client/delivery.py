"""Moves what every process on this machine has spooled into the ledger."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from trial_ledger import limits
from trial_ledger.client import receipts, refusals
from trial_ledger.client import spool as files
from trial_ledger.client.padding import Trimmer
from trial_ledger.client.segments import Damage, SegmentReader, Trial
from trial_ledger.client.spool import Spool
from trial_ledger.client.transport import Transport, retrying
from trial_ledger.errors import Conflict, InvalidInput, Unavailable
from trial_ledger.locks import POLL_SECONDS, LockableFile
from trial_ledger.schemas.remarks import Remark
from trial_ledger.schemas.trials import Outcome, Receipt

log = logging.getLogger("trial_ledger")

# Large enough to spread the cost of a commit, small enough that other writers never wait long.
BATCH_TRIALS = min(1_000, limits.BATCH_TRIALS)
BATCH_BYTES = 16 * limits.MIB
SHORTEST_REQUEST_SECONDS = 5.0
RECORDED = 201


@dataclass
class Delivery:
    """What this process has delivered since the last flush. A worker's own deliveries are not in it."""

    recorded: int = 0
    """New entries, re-runs included."""
    repeats: int = 0
    """Of those, re-runs, which do not count as trials."""
    retried: int = 0
    """Trials that the ledger already held under their id."""
    refused: int = 0
    """Trials that the ledger did not take, now or earlier, and that are still kept."""
    receipt: Receipt | None = None
    """The newest receipt that this machine holds for the project."""

    @property
    def budget_left(self) -> int | None:
        """Trials left under the plan at that receipt, if there is one."""
        return self.receipt.budget_left if self.receipt else None

    def add(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            if outcome.receipt is None:
                self.refused += 1
            elif outcome.status == RECORDED:
                self.recorded += 1
                self.repeats += outcome.receipt.repeat_of is not None
            else:
                self.retried += 1


class Spooled(NamedTuple):
    item: Trial | Damage
    end: int


class Courier:
    def __init__(self, spool: Spool, transport: Transport) -> None:
        self.spool, self.transport, self.tally = spool, transport, Delivery()
        self._warned = self._warned_of_benchmark = False

    def send(self, trials: Sequence[Trial], patience: float) -> list[Outcome]:
        """One batch, whose trials have ids. Keeps the newest receipt."""
        project, timeout = self.spool.project, max(patience, SHORTEST_REQUEST_SECONDS)
        outcomes = retrying(lambda: self.transport.send(project, trials, timeout), patience) if trials else []
        if given := [outcome.receipt for outcome in outcomes if outcome.receipt]:
            self.keep(*given)
        return outcomes

    def keep(self, *given: Receipt) -> None:
        receipts.keep(self.spool.home, self.spool.destination, given)

    def deliver(self, patience: float) -> None:
        """All that is spooled by now. Raises Unavailable after `patience` seconds without progress."""
        self.spool.seal()
        if not self.spool.segments():
            return
        with self._turn(patience) as turn:
            for segment in self.spool.segments():
                self._deliver_segment(segment, patience, turn)

    @contextmanager
    def _turn(self, patience: float) -> Iterator[Path]:
        """One process delivers at a time, and touches the lock's file with each batch."""
        path, seen, deadline = self.spool.folder / "lock", None, 0.0
        with closing(LockableFile(path)) as lock:
            while not lock.try_lock():
                if (touched := path.stat().st_mtime_ns) != seen:
                    seen, deadline = touched, time.monotonic() + patience
                if time.monotonic() >= deadline:
                    raise Unavailable(f"{self.spool.destination} has not answered a batch that is under way.")
                time.sleep(POLL_SECONDS)
            yield path

    def _deliver_segment(self, segment: Path, patience: float, turn: Path) -> None:
        # Asked before reading, since a file that is sealed by now can't grow after.
        sealed = files.is_sealed(segment)
        with segment.open("rb", buffering=2**18) as file:
            for batch in _batches(SegmentReader(file), files.delivered(segment), sealed):
                self._deliver_batch(segment, batch, patience)
                files.mark_delivered(segment, batch[-1].end)
                os.utime(turn)
        if sealed:
            files.remove(segment)

    def _deliver_batch(self, segment: Path, batch: list[Spooled], patience: float) -> None:
        trimmer, ready, sent = Trimmer(), [], []
        refused: list[tuple[Spooled, str, bool]] = []
        for spooled in batch:
            if isinstance(spooled.item, Damage):
                refused.append((spooled, refusals.DAMAGED, False))
                continue
            try:
                ready.append(trimmer.trim(spooled.item))
                sent.append(spooled)
            except InvalidInput as error:
                refused.append((spooled, str(error), True))
        self._warn_of_benchmarks(ready)
        outcomes = self.send(ready, patience)
        self.tally.add(outcomes)
        for spooled, outcome in zip(sent, outcomes, strict=True):
            if outcome.error:
                refused.append((spooled, outcome.error, outcome.status != Conflict.status))
        if refused:
            self._set_aside(segment, sorted(refused, key=lambda each: each[0].end), patience)

    def _warn_of_benchmarks(self, trials: list[Trial]) -> None:
        """Once, and early enough to stop a long sweep."""
        for trial in () if self._warned_of_benchmark else trials:
            if (remark := Remark.within(str(trial.get("note", "")))) and not remark.applied:
                self._warned_of_benchmark = True
                log.warning("Trial Ledger records a trial without its benchmark, which %s.", remark.words)
                return

    def _set_aside(self, segment: Path, refused: list[tuple[Spooled, str, bool]], patience: float) -> None:
        """Each comes with its cause, and whether its id is free for a failed trial to stand in its place."""
        failed = {
            end: refusals.as_failed(item, error)
            for (item, end), error, free in refused
            if free and isinstance(item, dict) and refusals.blames_results(error)
        }
        outcomes = self.send(list(failed.values()), patience)
        self.tally.add(outcomes)
        counted = {end for end, outcome in zip(failed, outcomes, strict=True) if outcome.receipt}
        for (item, end), error, _ in refused:
            refusals.keep(self.spool, f"{segment.stem}-{end:012}", item, error, counted=end in counted)
        if not self._warned:
            self._warned = True
            log.warning("Trial Ledger refused a trial, and keeps it for the next flush: %s", refused[0][1])


def _batches(reader: SegmentReader, offset: int, sealed: bool) -> Iterator[list[Spooled]]:
    batch: list[Spooled] = []
    for item, end in reader.read(offset):
        if isinstance(item, Damage) and item.torn:
            if sealed:
                log.warning("A process ended inside a call of log(). That one trial was not logged.")
            break
        batch.append(Spooled(item, end))
        if len(batch) >= BATCH_TRIALS or end - offset >= BATCH_BYTES:
            yield batch
            batch, offset = [], end
    if batch:
        yield batch
