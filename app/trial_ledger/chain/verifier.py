"""Follows a chain from its first entry, and counts its trials afresh."""

from collections import Counter
from hashlib import blake2b

from trial_ledger.chain import identity
from trial_ledger.chain.entries import GENESIS, Entry, decode, digest, series_of
from trial_ledger.chain.lines import Link, Series
from trial_ledger.chain.shapes import flaw
from trial_ledger.errors import BrokenChain

WORD = 8
MARK_BYTES = 16


class Fault(BrokenChain):
    """The first sign of a change, and the entry that it concerns, if any."""

    def __init__(self, message: str, seq: int | None = None) -> None:
        super().__init__(message)
        self.seq = seq


class Gap(Fault):
    """A later entry stands where entry `seq` should."""


class Chain:
    """Give it each series just before the entry that first uses it. It raises Fault at the first change."""

    def __init__(self, project: str) -> None:
        self.project, self.seq, self.hash = project, 0, GENESIS
        self.trials = self.declared = self.repeats = 0
        self.families = Counter[str]()
        self.lengths: dict[str, int] = {}
        self.unused: list[str] = []
        self.backtest: bytes | None = None
        """The newest entry's `identity.backtest`, if it is a trial that counts."""
        # By id. For a trial that counts: a mark of its backtest, then its family, packed to save memory.
        self._known: dict[str, bytes] = {}
        self._selections: set[str] = set()
        self._moves: set[tuple[str, str]] = set()

    def add_series(self, series: Series) -> None:
        seq = self.seq + 1
        if digest(series.data) != series.digest or len(series.data) % WORD or not series.data:
            raise Fault(f"A series of entry {seq} was edited: its values don't give its digest.", seq)
        if series.digest in self.lengths:
            raise Fault(f"A series is there twice, the second time before entry {seq}.", seq)
        self.lengths[series.digest] = len(series.data) // WORD
        self.unused.append(series.digest)

    def add(self, link: Link) -> Entry:
        seq = self.seq + 1
        if digest(link.text.encode()) != link.hash:
            raise Fault(f"Entry {seq} was edited: its text doesn't give its hash.", seq)
        entry = _well_formed(link.text, seq)
        self._check_place(entry, seq)
        self._check_series(entry, seq)
        self._count(entry, seq)
        self.seq, self.hash = seq, link.hash
        return entry

    def _check_place(self, entry: Entry, seq: int) -> None:
        if entry["project"] != self.project:
            raise Fault(
                f"Entry {seq} is of project {entry['project'][:60]!r}, not {self.project[:60]!r}.", seq
            )
        if entry["seq"] > seq:
            raise Gap(f"Entry {seq} was removed: entry {entry['seq']} stands in its place.", seq)
        if entry["seq"] < seq:
            raise Fault(
                f"Entry {entry['seq']} is there twice: it also stands in the place of entry {seq}.", seq
            )
        if entry["previous"] != self.hash:
            if seq == 1:
                raise Fault("Entry 1 was edited: it names an entry before it.", seq)
            raise Fault(
                f"Entry {seq - 1} was edited and hashed again, or entry {seq} was: they no longer link.",
                seq - 1,
            )
        if entry["id"] in self._known:
            raise Fault(f"Entry {seq} was forged: it has the id of an earlier one.", seq)

    def _check_series(self, entry: Entry, seq: int) -> None:
        used = series_of(entry)
        if not used and not self.unused:
            return
        if any(name not in self.lengths for name in used):
            raise Fault(f"A series of entry {seq} was removed, or moved after it.", seq)
        if self.unused != [name for name in dict.fromkeys(used) if name in self.unused]:
            raise Fault(f"A series before entry {seq} was added or reordered.", seq)
        self.unused.clear()
        periods = entry.get("observations") if entry["kind"] == "trial" else self.lengths[used[0]]
        if "returns" not in entry or any(self.lengths[name] != periods for name in used):
            raise Fault(f"Entry {seq} was forged: its series and its observations differ in length.", seq)

    def _count(self, entry: Entry, seq: int) -> None:
        kind, family, self.backtest = entry["kind"], entry.get("family"), None
        self._known[entry["id"]] = b""
        if kind == "trial":
            added = in_family = self._count_trial(entry, seq)
        elif kind == "declaration":
            added = in_family = entry["count"]
            self.declared += added
        else:
            added, in_family = 0, self._follow_record(entry, seq)
        self.trials += added
        if entry["project_trials"] != self.trials:
            raise Fault(
                f"Entry {seq} was forged: it states {entry['project_trials']:,} trials, "
                f"and the entries up to it hold {self.trials:,}.",
                seq,
            )
        if family is not None:
            self.families[family] += in_family
            if entry.get("family_trials") != self.families[family]:
                raise Fault(f"Entry {seq} was forged: its family has {self.families[family]:,} trials.", seq)

    def _count_trial(self, entry: Entry, seq: int) -> int:
        try:
            backtest = identity.backtest(self.project, entry)
        except TypeError:
            raise Fault(f"Entry {seq} was forged: its params nest too deep.", seq) from None
        known = blake2b(backtest or b"", digest_size=MARK_BYTES).digest() + entry["family"].encode()
        if "repeat_of" not in entry:
            self._known[entry["id"]], self.backtest = known, backtest
            return 1
        if backtest is None or self._known.get(entry["repeat_of"]) != known:
            raise Fault(f"Entry {seq} was forged: it is marked as a re-run of a trial that it is not.", seq)
        self.repeats += 1
        return 0

    def _follow_record(self, entry: Entry, seq: int) -> int:
        """What the entry adds to its family's count."""
        kind = entry["kind"]
        names_trial = kind in ("withdrawal", "move", "selection")
        if (names_trial and not self._known.get(entry["trial"])) or (
            kind == "live" and entry["selection"] not in self._selections
        ):
            raise Fault(f"Entry {seq} was forged: the entry that it refers to is not before it.", seq)
        if kind == "selection":
            self._selections.add(entry["id"])
        if kind != "move" or (move := (entry["trial"], entry["family"])) in self._moves:
            return 0
        self._moves.add(move)
        return int(self._known[entry["trial"]][MARK_BYTES:] != entry["family"].encode())


def _well_formed(text: str, seq: int) -> Entry:
    try:
        entry = decode(text)
    except ValueError:
        raise Fault(f"Entry {seq} was forged: its text is not JSON.", seq) from None
    if key := flaw(entry) if type(entry) is dict else "kind":
        raise Fault(
            f"Entry {seq} was forged: its {key!r} is missing, or is nothing that a ledger writes.", seq
        )
    return entry
