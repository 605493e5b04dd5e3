"""One pass over a chain, from a database or from a file: its links, counts, figures and receipts."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from trial_ledger.chain.entries import Entry, SeriesReader
from trial_ledger.chain.lines import Link, Series
from trial_ledger.chain.signing import Document
from trial_ledger.chain.verifier import Chain, Fault
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.audit import SignedHead, Verification
from trial_ledger.services.remeasuring import Remeasurer

_RECEIPT = re.compile("([1-9][0-9]{0,17}):([0-9a-f]{64})")


class Claim(NamedTuple):
    """What a receipt says: the entry at `seq` has this hash."""

    seq: int
    hash: str


def claims_of(receipts: Iterable[str]) -> list[Claim]:
    claims = set()
    for text in receipts:
        if not (found := _RECEIPT.fullmatch(text.strip().lower())):
            raise InvalidInput("receipt: Write it as SEQ:HASH, from the `seq` and the 64-digit `hash` in it.")
        claims.add(Claim(int(found[1]), found[2]))
    return sorted(claims)


class Inspection:
    """`watched` are the positions whose hashes `confirm` will be asked about."""

    def __init__(self, project: str, read_series: SeriesReader, watched: Iterable[int]) -> None:
        self.chain = Chain(project)
        self.hashes: dict[int, str | None] = dict.fromkeys(watched)
        self._figures = Remeasurer(read_series)
        self._new_series: list[Series] = []
        self.confirmed: set[Claim] = set()

    def add_series(self, series: Series) -> None:
        self.chain.add_series(series)
        # An entry has three at most. More is a fault, which the next entry shows.
        self._new_series = [*self._new_series[-2:], series]

    def add(self, link: Link) -> Entry:
        entry = self.chain.add(link)
        if entry["seq"] in self.hashes:
            self.hashes[entry["seq"]] = link.hash
        if "returns" in entry:
            self._figures.add(entry, self.chain.lengths[entry["returns"]], self._new_series)
            self._new_series = []
        return entry

    def close(self, head: Document) -> None:
        """Check that the chain ends where its head says."""
        self._figures.flush()
        seq, last = self.chain.seq, head["seq"]
        if seq < last:
            raise Fault(
                f"Entry {seq + 1} was removed: the head is entry {last}, and the chain ends at {seq}.",
                seq + 1,
            )
        if seq > last:
            raise Fault(f"Entry {last + 1} was added: the signed head is entry {last}.", last + 1)
        if self.chain.hash != head["hash"]:
            raise Fault(
                f"Entry {seq}, or one before it, was edited and hashed again: the signed head differs.", seq
            )
        if self.chain.unused:
            raise Fault("A series was added after the last entry.")

    def confirm(self, claim: Claim, source: str = "a receipt") -> None:
        self.require(claim, source)
        self.confirmed.add(claim)

    def require(self, claim: Claim, source: str) -> None:
        if claim.seq > self.chain.seq:
            raise Fault(
                f"The chain was cut, or this is an older copy: it ends at entry {self.chain.seq}, and "
                f"{source} is for entry {claim.seq}.",
                self.chain.seq + 1,
            )
        if self.hashes[claim.seq] != claim.hash:
            raise Fault(
                f"The chain was rewritten at or before entry {claim.seq}: {source} has another hash for it.",
                claim.seq,
            )

    def passed(self, head: Document, notes: Iterable[str] = ()) -> Verification:
        signed = SignedHead.model_validate(head)
        return self._result(ok=True, head=signed, public_key=signed.signature.public_key, notes=list(notes))

    def failed(self, fault: Fault) -> Verification:
        try:
            self._figures.flush()
        except Fault as earlier:
            fault = earlier
        return self._result(ok=False, problem=str(fault), problem_seq=fault.seq)

    def _result(self, **findings: object) -> Verification:
        chain = self.chain
        return Verification.model_validate(
            {
                "project": chain.project or None,
                "entries": chain.seq,
                "trials": chain.trials,
                "declared": chain.declared,
                "repeats": chain.repeats,
                "families": dict(sorted(chain.families.items())),
                "series": len(chain.lengths),
                "receipts": len(self.confirmed),
                **findings,
            }
        )
