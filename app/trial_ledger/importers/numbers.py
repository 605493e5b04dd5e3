"""Numbers as people and spreadsheets spell them."""

import math
import re
import struct
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MISSING = frozenset(
    ["", "nan", "na", "n/a", "n.a.", "#n/a", "<na>", "nat", "null", "none", "-", "--", "–", "—"]
)

_CURRENCY = r"(?:[$€£¥₹₿]|usdt?|eur|gbp|chf|jpy)"
_SPELLING = re.compile(
    rf"(?P<before>(?:[-+( ]|{_CURRENCY})*)(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)"
    rf"(?P<exponent>e[-+]?[0-9]+)?(?P<after>(?:[-) %]|{_CURRENCY})*)"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{2,3}})*[{group}' ][0-9]{{3}})(?:[{mark}][0-9]*)?"
    )
    for mark, group in (".,", ",.")
}
# A thousands mark G must come before three digits, after one to three, and before the decimal mark M.
_STRAY_GROUP_MARK = r"G(?:(?!\d{3}(?!\d))|(?<!\dG)|(?<=\d{4}G)|(?<=(?<!\d)0G))|M\d*G"
_LOOKALIKES = str.maketrans("−–’", "--'")
_LONGEST_NUMBER = 80


class Numbers(NamedTuple):
    """A column's numbers. `values` is NaN where a cell is empty, and in the `unreadable` rows."""

    values: Floats
    percent: bool = False
    unreadable: NDArray[np.intp] = np.empty(0, dtype=np.intp)

    def spread(self, codes: NDArray[np.intp]) -> Numbers:
        """From a column's distinct cells to its rows."""
        return Numbers(self.values[codes], self.percent, np.flatnonzero(np.isin(codes, self.unreadable)))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def parse_number(cell: str, mark: str) -> float | None:
    """The number in a cell whose decimal mark is `mark`, or None. A percentage becomes a fraction."""
    if len(cell := cell.strip()) > _LONGEST_NUMBER:
        return None
    text = unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES).lower()
    if text.lstrip("+-") in ("inf", "infinity", "∞"):
        return -math.inf if text[0] == "-" else math.inf
    match = _SPELLING.fullmatch(text)
    if not match or not _DIGITS[mark].fullmatch(match["digits"]):
        return None
    signs = match["before"] + match["after"]
    minuses = signs.count("-") + signs.count("(")
    if minuses > 1 or signs.count("(") != signs.count(")"):
        return None
    digits = re.sub(rf"[^0-9{mark}]", "", match["digits"]).replace(",", ".")
    value = float(digits + (match["exponent"] or ""))
    return (-value if minuses else value) / (100 if "%" in signs else 1)


def is_number(cell: str) -> bool:
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, from the first cell that reads in one way only: 0,5 does and 1,234 doesn't."""
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if parse_number(cell, mark) is not None]
            if len(marks) == 1:
                return marks[0]
    return None


def plain_numbers(text: str, count: int) -> Floats | None:
    """`count` plain numbers or empty cells between commas, parsed in bulk; None for anything else."""
    if "u" in text or "l" in text or '"' in text or "[" in text:  # JSON's true, false, null and so on
        return None
    try:
        return np.frombuffer(struct.pack(f"{count}d", *orjson.loads(f"[{text}]")))
    except ValueError, struct.error:
        pass
    padded = f",{text},".replace(",,", ",null,").replace(",,", ",null,")
    try:
        values = np.array(orjson.loads(f"[{padded[1:-1]}]"), dtype=np.float64)
    except ValueError, TypeError:
        return None
    return values if len(values) == count else None


def parse_numbers(cells: list[str], mark: str) -> Numbers:
    """Every cell of a column. Where some cells have a % sign, a bare number other than 0 is unreadable."""
    if (bulk := _parse_in_bulk(cells, mark)) is not None:
        return bulk
    parsed = {cell: math.nan if is_missing(cell) else parse_number(cell, mark) for cell in set(cells)}
    percent = any("%" in cell for cell, value in parsed.items() if value is not None)
    if percent:
        parsed |= {cell: None for cell, value in parsed.items() if "%" not in cell and abs(value or 0) > 0}
    values = [parsed[cell] for cell in cells]
    unreadable = np.flatnonzero([value is None for value in values])
    return Numbers(np.array(values, dtype=np.float64), percent, unreadable)


def _parse_in_bulk(cells: list[str], mark: str) -> Numbers | None:
    text = "\0".join(cells)
    group = "," if mark == "." else "."
    if group in text:
        if re.search(_STRAY_GROUP_MARK.replace("G", f"[{group}]").replace("M", f"[{mark}]"), text):
            return None
        text = text.replace(group, "")
    percent = "%" in text
    if percent:
        if (text + "\0").count("%\0") != len(cells) - cells.count("") or "%" in cells:
            return None
        text = (text + "\0").replace("%\0", "\0")[:-1]
    values = plain_numbers(text.replace(",", ".").replace("\0", ","), len(cells))
    return None if values is None else Numbers(values / 100 if percent else values, percent)


def is_unrounded(values: Floats) -> bool:
    """Whether most values carry all the digits of a computation."""
    return 2 * int(np.count_nonzero(np.abs(values - values.round(8)) > 0)) > len(values)


def typed(cell: str, mark: str = ".") -> bool | int | float | str:
    """A parameter's value, so that 10, 10.0 and "10" from any kind of file are the same."""
    number = parse_number(cell, mark)
    if number is None or not abs(number) < 2**53:
        return {"true": True, "false": False}.get(cell.lower(), cell)
    return int(number) if number.is_integer() else number
