"""What the client found as it aligned a trial's own benchmark. It is the first line of the trial's note."""

from typing import NamedTuple

from trial_ledger import limits

_OPENINGS = {False: "Its benchmark was not applied: it ", True: "Its benchmark was applied, but it "}


class Remark(NamedTuple):
    applied: bool
    words: str  # they follow "The benchmark"

    @classmethod
    def within(cls, note: str) -> Remark | None:
        for applied, opening in _OPENINGS.items():
            if note.startswith(opening):
                return cls(applied, note.partition("\n")[0].removeprefix(opening).removesuffix("."))
        return None

    def before(self, note: str | None) -> str:
        """The user's note is never cut: where room is short, the remark is."""
        opening, rest = _OPENINGS[self.applied], f".\n{note}" if note else "."
        return opening + self.words[: max(limits.NOTE_LENGTH - len(opening) - len(rest), 0)] + rest
