"""Signatures, and the result of checking a chain."""

from typing import Annotated

from pydantic import Field, StringConstraints

from trial_ledger.schemas.base import Answer, Request


class VerifyQuery(Request):
    """What a check of a stored chain is given."""

    receipt: list[Annotated[str, StringConstraints(max_length=100)]] = Field(
        default_factory=list, description="A receipt that you hold, as SEQ:HASH. Repeat it for more."
    )


class PublicKey(Answer):
    public_key: str = Field(description="The ledger's Ed25519 public key: 32 bytes in hexadecimal.")


class Signature(PublicKey):
    """Covers every other field of the object that holds it."""

    value: str = Field(description="The Ed25519 signature: 64 bytes in hexadecimal.")


class SignedHead(Answer):
    """The ledger's word that this was the end of a project's chain at this time."""

    project: str = Field(description="The project's name.")
    seq: int = Field(description="Position of the newest entry, from 1.")
    hash: str = Field(description="SHA-256 of that entry, in hexadecimal. It covers every earlier one.")
    signed_at: str = Field(description="The ledger's clock, in ISO 8601 UTC.")
    signature: Signature = Field(description="The ledger's signature on the other fields.")


class Verification(Answer):
    """What a check of a chain found. If it is not `ok`, the counts cover the entries before the fault."""

    ok: bool = Field(description="Whether every check passed.")
    project: str | None = Field(default=None, description="The project's name; null if a file does not say.")
    problem: str | None = Field(default=None, description="The first change that was found, if any.")
    problem_seq: int | None = Field(default=None, description="Position of the entry that it concerns.")
    entries: int = Field(default=0, description="Number of entries that were checked.")
    trials: int = Field(default=0, description="Trials that count, declared ones included, counted afresh.")
    declared: int = Field(default=0, description="Of those, trials that were declared and not logged.")
    repeats: int = Field(default=0, description="Number of re-runs, which do not count.")
    families: dict[str, int] = Field(default={}, description="Trials that count in each family.")
    series: int = Field(default=0, description="Number of distinct series checked against their digests.")
    receipts: int = Field(default=0, description="Number of receipts that the chain bears out.")
    public_key: str | None = Field(default=None, description="The signer's Ed25519 key, in hexadecimal.")
    head: SignedHead | None = Field(default=None, description="The chain's signed end; null unless `ok`.")
    notes: list[str] = Field(default=[], description="What the check leaves open.")
