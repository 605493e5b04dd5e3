"""Tokens: who may do what."""

from typing import Literal

from pydantic import Field

from trial_ledger.schemas.base import Answer, Request
from trial_ledger.schemas.values import Label, ProjectName

Role = Literal["read", "write", "admin"]
ROLE = "read sees trials and reports; write also records; admin also sets benchmarks and moves trials."


class TokenIn(Request):
    name: Label = Field(description="Who holds it. It is the author of the entries that it writes.")
    role: Role = Field("write", description=ROLE)
    projects: list[ProjectName] | None = Field(
        None, min_length=1, max_length=1000, description="The projects that it reaches; all if absent."
    )


class Token(Answer):
    name: str = Field(description="Who holds it.")
    role: Role = Field(description=ROLE)
    projects: list[str] | None = Field(description="The projects that it reaches; null for all.")
    created_at: str = Field(description="When it was made, in ISO 8601 UTC.")
    revoked_at: str | None = Field(None, description="When it was revoked, in ISO 8601 UTC.")


class NewToken(Token):
    token: str = Field(
        repr=False, description="The secret. It is shown once: the ledger keeps only its hash."
    )
