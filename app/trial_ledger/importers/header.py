"""Finding the table in a grid: titles above it, its header rows, and totals or notes below it."""

import re
from itertools import accumulate, zip_longest

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.dates import is_date
from trial_ledger.importers.grid import Cells, Grid
from trial_ledger.importers.numbers import is_missing, is_number
from trial_ledger.importers.table import Column, NoResults, Table, labelled, quote
from trial_ledger.importers.vocabulary import words
from trial_ledger.schemas.files import ReadOptions

_HEAD_ROWS = 200
_FOOT_ROWS = 30
_EDGE_COLUMNS = 24  # of a wider table, this many on each side show its shape
_WHOLE = re.compile(r"\d+(?:\.0)?")
_UNIT = re.compile(
    r"[-:=–%$€£ ]*|[\[(].*[\])]|usdt?|eur|gbp|pct|percent|ratio|days?|bars?|x|units?", re.IGNORECASE
)
_NOTE = re.compile(r"[#*`(]|.*: |(?:\S+ ){3}|(?:note|source|generated|exported|end)s?\b", re.IGNORECASE)


def _kind(cell: str) -> str:
    if is_missing(cell):
        return "empty"
    return "number" if is_number(cell) else "date" if is_date(cell) else "text"


def _at(row: list[str], position: int) -> str:
    return row[position] if position < len(row) else ""


class _Shape:
    """What the rows of data look like, from a sample of the grid's later rows."""

    def __init__(self, grid: Grid) -> None:
        count = len(grid)
        sample = [grid.row(index) for index in range(count // 3, count, count // 14 + 1)]
        columns = dict(enumerate(zip_longest(*sample, fillvalue="")))
        filled = [position for position, cells in columns.items() if any(cells)]
        self.kinds: dict[int, str] = {}
        for position in dict.fromkeys(filled[:_EDGE_COLUMNS] + filled[-_EDGE_COLUMNS:]):
            kinds = [kind for kind in map(_kind, columns[position]) if kind != "empty"]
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
        self.fractional = any(
            is_number(cell) and not _WHOLE.fullmatch(cell) for at in self.values for cell in columns[at]
        )

    def count(self, row: list[str], kind: str) -> int:
        return sum(_kind(_at(row, position)) == kind for position in self.values)

    def covers(self, row: list[str]) -> bool:
        return 5 * sum(bool(_at(row, position)) for position in self.values) >= 3 * len(self.values)

    def label(self, row: list[str]) -> str:
        return "" if self.key is None else _at(row, self.key)

    def starts_data(self, row: list[str], header: list[str] | None) -> bool:
        """Whether `row` is the first of the data, given the last row above that could name the columns."""
        label = _kind(self.label(row))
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
        names = (_at(row, position) for position, kind in self.kinds.items() if kind == "text")
        return not self.count(row, "text") and not all(map(_UNIT.fullmatch, names))

    def _counts(self, row: list[str], header: list[str] | None) -> bool:
        """Whether a first row of numbers, such as 5,10,20 above fractions, names the columns."""
        cells = [_at(row, position) for position in self.numeric]
        return (
            header is None
            and self.fractional
            and all(map(str.isdigit, cells))
            and len(set(cells)) == len(cells)
        )

    def is_footer(self, row: list[str], after_gap: bool) -> bool:
        filled = [(position, cell) for position, cell in enumerate(row) if cell]
        if any(kind == "date" and is_date(_at(row, position)) for position, kind in self.kinds.items()):
            return False
        for position, cell in filled[:1] + filled[-1:]:
            among_numbers = self.kinds.get(position) != "text"
            if vocabulary.TOTAL.fullmatch(words(cell)) or (
                among_numbers and vocabulary.STATISTIC.fullmatch(words(cell))
            ):
                return True
        position, first = filled[0]
        if not any(_kind(cell) == "number" for _, cell in filled[: 4 * _EDGE_COLUMNS]):
            return after_gap or self.kinds.get(position) != "text" or bool(_NOTE.match(first))
        if self.dated and "text" not in self.kinds.values():
            return sum(map(str.isdigit, self.label(row))) < 4  # with more digits, it is a faulty date
        return first.endswith(":")


def find_table(grid: Grid, options: ReadOptions) -> Table:
    if not len(grid):
        raise NoResults("The file is empty. Export the results again.")
    grid = _with_dates_down(grid)
    shape = _Shape(grid)
    start = _first_data_row(grid, shape)
    stop = len(grid)
    while stop > max(start + 1, len(grid) - _FOOT_ROWS) and shape.is_footer(
        grid.row(stop - 1), grid.lines[stop - 1] - grid.lines[stop - 2] > 1
    ):
        stop -= 1
    cells, lengths = grid.columns(start, stop)
    header = _Header(grid, shape, start, len(cells))
    table = Table(header.columns(cells, stop - start), grid.lines[start:stop], grid.unit, options)
    table.comma_separated = grid.separator == ","
    if grid.separator and header.rows:
        _require_aligned(table, lengths, len(header.rows[-1]))
    table.columns = [column for column in table.columns if column.name or not _is_blank(column.cells)]
    for where, rows in (("above", range(header.top)), ("below", range(stop, len(grid)))):
        if rows:
            first = quote(" ".join(filter(None, grid.row(rows[0]))))
            table.notes.append(
                f"Left out {len(rows)} {grid.unit}{'s' * (len(rows) > 1)} {where} the table, from "
                f"{grid.unit} {grid.lines[rows[0]]}: {first}."
            )
    return table


def _with_dates_down(grid: Grid) -> Grid:
    """Turn a table whose dates run along its header."""
    for index in range(min(len(grid) - 1, 6)):
        cells = [cell for cell in grid.row(index)[:40] if cell]
        if len(cells) > 4 and all(map(is_date, cells[1:])):
            return grid.transposed(index)
    return grid


def _first_data_row(grid: Grid, shape: _Shape) -> int:
    header = None
    for index in range(min(len(grid), _HEAD_ROWS) if shape.numeric else 0):
        row = grid.row(index)
        if shape.starts_data(row, header):
            # Settings such as "Costs,1" look like data, but a wider header follows them.
            later = (grid.row(below) for below in range(index + 1, min(len(grid), index + 12)))
            width = sum(map(bool, row))
            if width > 2 or not any(
                sum(map(bool, other)) > width and shape.count(other, "text") == len(shape.values)
                for other in later
            ):
                return index
        elif shape.covers(row) and (header is None or not all(map(_UNIT.fullmatch, row))):
            header = row
    raise NoResults(
        f"The file has no rows of numbers; it begins with {quote(' '.join(grid.row(0)))}. It needs a header "
        "and, below that, returns, equity or Sharpe ratios."
    )


class _Header:
    """The rows that name the columns: one, or one a parameter as pandas and vectorbt write them."""

    def __init__(self, grid: Grid, shape: _Shape, start: int, width: int) -> None:
        self.top, self._shape = start, shape
        self.rows: list[list[str]] = []
        self._units: list[str] = []
        self._key_name = ""
        above = [grid.row(index) for index in range(start)]
        for index in reversed(range(start)):
            row = above[index]
            if self.rows:
                if grid.lines[index + 1] - grid.lines[index] > 1 or not self._add_level(row):
                    break
            elif all(map(_UNIT.fullmatch, row[1:])) and any(map(shape.covers, above[:index])):
                self._units, self._key_name = row, self._key_name or shape.label(row)
            elif shape.covers(row) or (grid.separator and len(row) == width - 1 and all(row)):
                # R leaves out the cell above the row names.
                bare = grid.separator and len(row) == width - 1 and shape.values[:1] != [0]
                self.rows.append([""] + row if bare else row)
            else:
                continue
            self.top = index
        if not self.rows:
            self.top = start

    def _add_level(self, row: list[str]) -> bool:
        shape = self._shape
        labels = [label for at, label in enumerate(zip_longest(*self.rows)) if at != shape.key and any(label)]
        repeated = len(set(labels)) < len(labels)
        lowest = words(shape.label(self.rows[-1]))
        full = all(_at(row, position) for position in shape.values) and not row[0].endswith(":")
        of_series = (
            shape.key is not None
            and not vocabulary.DATE.fullmatch(lowest)
            and (shape.dated or bool(self._key_name) or not shape.count(self.rows[-1], "text"))
        )
        merged = bool(_at(row, shape.values[0])) if shape.values else False
        named_level = bool(lowest and shape.label(row)) and not shape.count(row, "text")
        if not ((repeated and sum(map(bool, row)) > 1) or (of_series and (full or (merged and named_level)))):
            return False
        row = row + [""] * (len(self.rows[-1]) - len(row))
        first = 0 if shape.key is None else shape.key + 1
        # A merged cell's text is in its first column alone.
        self.rows.insert(0, row[:first] + list(accumulate(row[first:], lambda left, cell: cell or left)))
        return True

    def columns(self, cells: list[Cells], height: int) -> list[Column]:
        shape, rows = self._shape, self.rows
        levels = [shape.label(row) for row in rows]
        cells = cells + [[""] * height] * (max(map(len, rows), default=0) - len(cells))
        columns = []
        for position, content in enumerate(cells):
            labels = [_at(row, position) for row in rows]
            if position == shape.key and (len(rows) > 1 or not any(labels)):
                column = Column(self._key_name, content)
            else:
                column = labelled(levels, labels if any(labels[-1:]) else [], content)
            column.percent_unit = "%" in _at(self._units, position)
            columns.append(column)
        return columns


def _is_blank(cells: Cells) -> bool:
    return all(map(is_missing, cells)) if isinstance(cells, list) else bool(np.isnan(cells).all())


def _require_aligned(table: Table, lengths: list[int], width: int) -> None:
    """Refuse a line with a cell too many or too few, since its other cells may be in the wrong columns."""
    for column in table.columns[width:]:
        if not _is_blank(column.cells) and not table.is_text(column):
            row = next(row for row in range(len(table)) if not is_missing(column.text(row)))
            raise InvalidInput(
                f"{table.place(row).capitalize()} has more cells than the header's {width}. Name every "
                "column, and put quotes around a cell that holds the separator, such as 1,234.5."
            )
    for length in set(lengths):
        if length < min(width, len(table.columns)):
            row = lengths.index(length)
            if not np.isnan(table.parsed(table.columns[length]).values[row:]).all():
                raise InvalidInput(
                    f"{table.place(row).capitalize()} has {length} cells where the header has {width}, so "
                    "it is unclear which is missing. Keep the separator of an empty cell."
                )
