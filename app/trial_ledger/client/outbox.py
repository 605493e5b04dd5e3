"""What one process holds for one project: its spool, and a thread that sends in the background."""

import atexit
import os
import sys
import threading
import time
import weakref
from collections.abc import Mapping, Sequence, Sized
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from trial_ledger.chain.identity import new_id
from trial_ledger.client import fields, receipts, refusals
from trial_ledger.client.delivery import BATCH_BYTES, BATCH_TRIALS, Courier, Delivery, log
from trial_ledger.client.destination import Destination
from trial_ledger.client.muting import is_muted
from trial_ledger.client.segments import Trial
from trial_ledger.client.spool import Spool
from trial_ledger.client.transport import connect
from trial_ledger.errors import LedgerError, Unavailable
from trial_ledger.schemas.trials import BatchResult, Outcome

GATHER_SECONDS, LONGEST_PAUSE = 0.5, 8.0
BACKGROUND_PATIENCE, EXIT_PATIENCE = 0.0, 3.0

Address = tuple[Path, Destination, str]
_outboxes: weakref.WeakValueDictionary[Address, Outbox] = weakref.WeakValueDictionary()
_due_at_exit: set[Address] = set()
_worker_exit_hook: object = None


def outbox_for(home: Path, destination: Destination, project: str) -> Outbox:
    """All the copies of a Ledger that a worker unpickles share one."""
    address = (home, destination, project)
    _due_at_exit.add(address)
    return _outboxes.get(address) or _outboxes.setdefault(address, Outbox(address))


class Outbox:
    def __init__(self, address: Address) -> None:
        home, destination, project = self._address = address
        self.spool = Spool(home, destination.name, project)
        self.courier = Courier(self.spool, connect(destination))
        self.start_afresh()

    def start_afresh(self) -> None:
        self.spool.start_afresh()
        self.courier.tally = Delivery()
        self._starting = threading.Lock()
        self._sending = self._unsent = False

    def log(self, given: Mapping[str, Any], defaults: Trial) -> str:
        return self.put(fields.as_trial(given, defaults))

    def put(self, trial: Trial) -> str:
        if "id" not in trial:
            trial["id"] = new_id()
        if "ran_at" not in trial:
            trial["ran_at"] = datetime.now(UTC)
        if not is_muted():
            self.spool.append(trial)
            with self._starting:
                self._unsent = True
                if not self._sending:
                    self._start_sender()
        id: str = trial["id"]
        return id

    def _start_sender(self) -> None:
        global _worker_exit_hook
        _due_at_exit.add(self._address)
        # A worker of multiprocessing ends without running atexit.
        if _worker_exit_hook is None and (util := sys.modules.get("multiprocessing.util")):
            _worker_exit_hook = util.Finalize(None, _deliver_at_exit, exitpriority=-100)
        try:
            threading.Thread(target=self._send_until_idle, name="trial-ledger", daemon=True).start()
        except RuntimeError:  # no thread is to be had; the spool keeps the trial for the next flush
            return
        self._sending = True

    def _send_until_idle(self) -> None:
        pause = GATHER_SECONDS
        while True:
            time.sleep(pause)
            with self._starting:
                self._sending, self._unsent = self._unsent, False
                if not self._sending:
                    return
            try:
                self.courier.deliver(BACKGROUND_PATIENCE)
                pause = GATHER_SECONDS
            except Exception as error:  # the spool is intact, and a flush will meet the same fault
                if pause == GATHER_SECONDS and not isinstance(error, Unavailable):
                    log.warning("Trial Ledger can't deliver, and keeps the trials in its spool: %s", error)
                self._unsent, pause = True, min(2 * pause, LONGEST_PAUSE)

    def deliver(self, patience: float) -> None:
        try:
            self.courier.deliver(patience)
        except LedgerError as error:
            raise type(error)(
                f"{error} The trials that were not delivered are safe in {self.spool.folder}: "
                "flush again, or run trial-ledger flush."
            ) from None

    def confirm(self, ids: Sequence[str], patience: float) -> None:
        """For a worker whose spool no flush will read: the trials count when this returns, or it raises."""
        self.deliver(patience)
        if missing := [each for each in refusals.kept(self.spool) if each.id in ids and not each.counted]:
            raise refusals.describe(missing)

    def flush(self, patience: float) -> Delivery:
        self.deliver(patience)
        kept = refusals.kept(self.spool)
        if news := refusals.take_news(kept):
            raise refusals.describe(news)
        self.remind()
        tally, self.courier.tally = self.courier.tally, Delivery()
        tally.refused = len(kept)
        held = receipts.held(self.spool.project, self.spool.home).get(self.spool.destination)
        tally.receipt = held[-1] if held else None
        return tally

    def remind(self) -> str | None:
        """Warn, in words that are also returned, for as long as refused trials are missing from the count."""
        if not (missing := [refusal for refusal in refusals.kept(self.spool) if not refusal.counted]):
            return None
        text = (
            f"Refused trials of project {self.spool.project!r} that are not in its count: {len(missing):,}. "
            f"The first: {missing[0].error} To settle them, see trial-ledger flush --help."
        )
        log.warning("%s", text)
        return text

    def send_now(self, trials: Sequence[Mapping[str, Any]], patience: float) -> BatchResult:
        """Past the spool, in batches within the limits."""
        outcomes: list[Outcome] = []
        batch: list[Trial] = []
        size = 0
        for trial in () if is_muted() else trials:
            batch.append({**trial, "id": trial.get("id") or new_id()})
            size += 8 * sum(
                len(series) for key in fields.SERIES if isinstance(series := trial.get(key), Sized)
            )
            if len(batch) >= BATCH_TRIALS or size >= BATCH_BYTES:
                outcomes += self.courier.send(batch, patience)
                batch, size = [], 0
        outcomes += self.courier.send(batch, patience)
        (tally := Delivery()).add(outcomes)
        counts = {key: getattr(tally, key) for key in ("recorded", "repeats", "retried", "refused")}
        return BatchResult(**counts, results=outcomes)


@atexit.register
def _deliver_at_exit() -> None:
    while _due_at_exit:
        home, destination, project = address = _due_at_exit.pop()
        if not Spool(home, destination.name, project).segments():
            continue
        try:
            outbox = _outboxes.get(address) or Outbox(address)
            outbox.deliver(EXIT_PATIENCE)
        except (LedgerError, OSError) as error:
            log.warning("Trial Ledger has undelivered trials of project %r. %s", project, error)


def _after_fork() -> None:
    global _worker_exit_hook
    _worker_exit_hook = None
    _due_at_exit.clear()
    for outbox in _outboxes.values():
        outbox.start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
