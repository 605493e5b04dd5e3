"""The counting rules: gives drafts their place in a chain, and tells retries and re-runs from new trials."""

from collections.abc import Iterable
from typing import NamedTuple

from trial_ledger.chain import identity
from trial_ledger.chain.entries import GENESIS, Entry, digest, encode
from trial_ledger.errors import Conflict
from trial_ledger.services.drafts import Draft, now


class Placed(NamedTuple):
    entry: Entry
    hash: str
    body: bytes | None
    """None for a retry, whose entry is in the chain already."""
    fingerprint: int | None = None


class Tally:
    """The end of one project's chain, from the stored entries that new ones depend on, oldest first."""

    def __init__(self, project: str, neighbours: Iterable[tuple[Entry, str]] = ()) -> None:
        self.project, self._recorded_at = project, now()
        self.seq, self.hash, self._trials = 0, GENESIS, 0
        self._family_trials: dict[str, int] = {}
        self._budgets: dict[str | None, int | None] = {}
        self._by_id: dict[str, Placed] = {}
        self._first_runs: dict[bytes | None, str] = {}
        for entry, hash in neighbours:
            self._follow(entry, hash, identity.backtest(project, entry))

    def _follow(self, entry: Entry, hash: str, backtest: bytes | None) -> None:
        self.seq, self.hash, self._trials = entry["seq"], hash, entry["project_trials"]
        self._by_id[entry["id"]] = Placed(entry, hash, None)
        if "family" in entry:
            self._family_trials[entry["family"]] = entry["family_trials"]
        if entry["kind"] == "plan":
            self._budgets[entry.get("family")] = entry.get("budget")
        if backtest is not None:
            self._first_runs[backtest] = entry.get("repeat_of") or entry["id"]

    def place(self, draft: Draft, backtest: bytes | None) -> Placed:
        """Make the draft the next entry. `backtest` is its `identity.backtest`."""
        entry = draft.entry
        if "id" not in entry:
            entry["id"] = identity.new_id()
        elif earlier := self._by_id.get(entry["id"]):
            _require_same(earlier.entry, entry)
            return earlier
        if first_run := self._first_runs.get(backtest):
            entry["repeat_of"] = first_run
        counts = not first_run
        entry["project"], entry["recorded_at"] = self.project, self._recorded_at
        entry["seq"], entry["previous"] = self.seq + 1, self.hash
        entry["project_trials"] = self._trials + draft.project_trials * counts
        family: str | None = entry.get("family")
        if family:
            entry["family_trials"] = self._family_trials.get(family, 0) + draft.family_trials * counts
        if self._budgets or entry["kind"] == "plan":
            self._spend(entry, family)
        body = encode(entry)
        self._follow(entry, hash := digest(body), backtest)
        return Placed(entry, hash, body, identity.fingerprint(backtest) if backtest and counts else None)

    def _spend(self, entry: Entry, family: str | None) -> None:
        if entry["kind"] == "plan":
            self._budgets[family] = entry.get("budget")
        spent = {family: entry.get("family_trials", 0), None: entry["project_trials"]}
        left = [budget - count for scope, count in spent.items() if (budget := self._budgets.get(scope))]
        if left:
            entry["budget_left"] = min(left)


def _require_same(earlier: Entry, entry: Entry) -> None:
    held, sent = identity.content(earlier), identity.content(entry)
    if held != sent:
        differing = sorted(key for key in held.keys() | sent.keys() if held.get(key) != sent.get(key))
        raise Conflict(
            f"id: {entry['id']!r} is already entry {earlier['seq']}, with other {', '.join(differing)}. "
            "Nothing is overwritten. Send this one under a new id, or with none."
        )
