"""What a grid's rows of data look like, and so which rows are titles, headers or totals."""

import re
from itertools import zip_longest

from trial_ledger.importers import vocabulary
from trial_ledger.importers.dates import is_date
from trial_ledger.importers.grid import Grid
from trial_ledger.importers.numbers import is_missing, is_number
from trial_ledger.importers.vocabulary import words

_EDGE_COLUMNS = 24  # of a wider table, this many on each side show its shape
_WHOLE = re.compile(r"\d+(?:\.0)?")
UNIT = re.compile(
    r"[-:=–%$€£ ]*|[\[(].*[\])]|usdt?|eur|gbp|pct|percent|ratio|days?|bars?|x|units?", re.IGNORECASE
)
_NOTE = re.compile(r"[#*`(]|.*: |(?:\S+ ){3}|(?:note|source|generated|exported|end)s?\b", re.IGNORECASE)


def kind_of(cell: str) -> str:
    if is_missing(cell):
        return "empty"
    return "number" if is_number(cell) else "date" if is_date(cell) else "text"


def cell_at(row: list[str], position: int) -> str:
    return row[position] if position < len(row) else ""


class Shape:
    """What the rows of data look like, from a sample of the grid's later rows."""

    def __init__(self, grid: Grid) -> None:
        count = len(grid)
        sample = [grid.row(index) for index in range(count // 3, count, count // 14 + 1)]
        columns = dict(enumerate(zip_longest(*sample, fillvalue="")))
        filled = [position for position, cells in columns.items() if any(cells)]
        self.kinds: dict[int, str] = {}
        for position in dict.fromkeys(filled[:_EDGE_COLUMNS] + filled[-_EDGE_COLUMNS:]):
            kinds = [kind for kind in map(kind_of, columns[position]) if kind != "empty"]
            common = (kind for kind in ("date", "number") if 5 * kinds.count(kind) >= 2 * len(kinds) > 0)
            self.kinds[position] = next(common, "text")
        self.numeric = [position for position, kind in self.kinds.items() if kind == "number"]
        self.dated = "date" in self.kinds.values()
        # The column that labels the rows: dates, or else whole numbers at the left.
        self.key = next((position for position, kind in self.kinds.items() if kind == "date"), None)
        if not self.dated and self.numeric[:1] == filled[:1] and len(self.numeric) > 1:
            cells = [cell for cell in columns[filled[0]] if is_number(cell)]
            self.key = filled[0] if all(map(_WHOLE.fullmatch, cells)) else None
        self.values = [position for position in self.numeric if position != self.key]
        # A word that earlier rows use too, such as "total", is a parameter's value.
        self._used = (
            {cell for index in range(min(count - 2, 50)) for cell in grid.row(index)[:_EDGE_COLUMNS]}
            if not self.dated
            else set()
        )
        self.fractional = any(
            is_number(cell) and not _WHOLE.fullmatch(cell) for at in self.values for cell in columns[at]
        )

    def count(self, row: list[str], kind: str) -> int:
        return sum(kind_of(cell_at(row, position)) == kind for position in self.values)

    def covers(self, row: list[str]) -> bool:
        """Whether a row has a cell in most columns. The first is left out: an index often has no name."""
        positions = list(self.kinds)[1:] or list(self.kinds)
        return 5 * sum(bool(cell_at(row, position)) for position in positions) >= 3 * len(positions)

    def label(self, row: list[str]) -> str:
        return "" if self.key is None else cell_at(row, self.key)

    def starts_data(self, row: list[str], header: list[str] | None) -> bool:
        """Whether `row` is the first of the data, given the last row above that could name the columns."""
        label = kind_of(self.label(row))
        if next(filter(None, row)).endswith(":"):
            return False
        if label == "date":
            return self.count(row, "number") > 0 or header is not None
        if header is not None and self.count(header, "text") > self.count(header, "number"):
            if label == "text" and not self._ends_header(header):
                return False  # a further header row, such as "slow_window,20,30"
            return label == "number" or self.count(row, "number") > 0 or self._is_bare_name(row)
        if self.key is not None:
            return (
                label == "number"
                and not self.dated
                and (header is not None or self.covers(row))
                and not self._counts(row, header)
            )
        return 2 * self.count(row, "number") > len(self.values) and not self._counts(row, header)

    def _ends_header(self, header: list[str]) -> bool:
        names = [words(cell) for cell in header[: 4 * _EDGE_COLUMNS]]
        return bool(vocabulary.DATE.fullmatch(words(self.label(header)))) or any(
            map(vocabulary.SHARPE.fullmatch, names)
        )

    def _is_bare_name(self, row: list[str]) -> bool:
        """A trial with a name and no results."""
        names = (cell_at(row, position) for position, kind in self.kinds.items() if kind == "text")
        return not self.count(row, "text") and not all(map(UNIT.fullmatch, names))

    def _counts(self, row: list[str], header: list[str] | None) -> bool:
        """Whether a first row of numbers, such as 5,10,20 above fractions, names the columns."""
        cells = [cell_at(row, position) for position in self.numeric]
        return (
            header is None
            and self.fractional
            and all(map(str.isdigit, cells))
            and len(set(cells)) == len(cells)
        )

    def is_footer(self, row: list[str], after_gap: bool) -> bool:
        filled = [(position, cell) for position, cell in enumerate(row) if cell]
        if any(kind == "date" and is_date(cell_at(row, position)) for position, kind in self.kinds.items()):
            return False
        for position, cell in filled[:1] + filled[-1:]:
            among_numbers = self.kinds.get(position) != "text"
            if cell in self._used and not among_numbers:
                continue
            if vocabulary.TOTAL.fullmatch(words(cell)) or (
                among_numbers and vocabulary.STATISTIC.fullmatch(words(cell))
            ):
                return True
        position, first = filled[0]
        if not any(kind_of(cell) == "number" for _, cell in filled[: 4 * _EDGE_COLUMNS]):
            return after_gap or self.kinds.get(position) != "text" or bool(_NOTE.match(first))
        if self.dated and "text" not in self.kinds.values():
            return sum(map(str.isdigit, self.label(row))) < 4  # with more digits, it is a faulty date
        return first.endswith(":")
