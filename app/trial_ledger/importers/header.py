"""Finding the table in a grid: titles above it, its header rows, and totals or notes below it."""

from itertools import chain, zip_longest

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import vocabulary
from trial_ledger.importers.dates import is_date
from trial_ledger.importers.grid import Cells, Grid
from trial_ledger.importers.numbers import is_missing, is_number
from trial_ledger.importers.shape import UNIT, Shape, cell_at, kind_of
from trial_ledger.importers.table import Column, NoResults, Table, labelled, quote
from trial_ledger.importers.vocabulary import words
from trial_ledger.schemas.files import ReadOptions

_HEAD_ROWS = 200
_FOOT_ROWS = 30
_MOST_STATISTICS = 60
_TITLE_LENGTH = 300


def find_table(grid: Grid, options: ReadOptions) -> Table:
    if not len(grid):
        raise NoResults("The file is empty. Export the results again.")
    grid = _upright(grid)
    shape = Shape(grid)
    start = _first_data_row(grid, shape)
    stop = len(grid)
    while stop > max(start + 1, len(grid) - _FOOT_ROWS) and shape.is_footer(
        grid.row(stop - 1), grid.lines[stop - 1] - grid.lines[stop - 2] > 1
    ):
        stop -= 1
    cells, lengths = grid.columns(start, stop)
    header = _Header(grid, shape, start)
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


def _upright(grid: Grid) -> Grid:
    """Turn a table whose dates run along its header, or whose statistics run down its side."""
    for index in range(min(len(grid) - 1, 6)):
        cells = [cell for cell in grid.row(index)[:40] if cell]
        if len(cells) > 4 and all(map(is_date, cells[max(1, min(8, len(cells) - 6)) :])):
            return grid.transposed(index)
    if len(grid) <= _MOST_STATISTICS:
        rows = [grid.row(index) for index in range(len(grid))]
        named = [any(vocabulary.SHARPE.fullmatch(words(cell)) for cell in row[1:40]) for row in rows]
        down = any(vocabulary.SHARPE.fullmatch(words(row[0])) and is_number(cell_at(row, 1)) for row in rows)
        if down and not any(named) and all(kind_of(row[0]) == "text" for row in rows[1:]):
            return grid.transposed(0)
    return grid


def _first_data_row(grid: Grid, shape: Shape) -> int:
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
        elif shape.covers(row) and (header is None or not all(map(UNIT.fullmatch, row))):
            header = row
    raise NoResults(
        f"The file has no rows of numbers; it begins with {quote(' '.join(grid.row(0)))}. It needs a header "
        "and, below that, returns, equity or Sharpe ratios."
    )


class _Header:
    """The rows that name the columns: one, or one a parameter as pandas and vectorbt write them."""

    def __init__(self, grid: Grid, shape: Shape, start: int) -> None:
        self.top, self._shape = start, shape
        self.rows: list[list[str]] = []
        self._units: list[str] = []
        self._key_name = ""
        above = [grid.row(index) for index in range(start)]
        for index in reversed(range(start)):
            row = above[index]
            if self.rows:
                if not self._add_level(row, apart=grid.lines[index + 1] - grid.lines[index] > 1):
                    break
            elif all(map(UNIT.fullmatch, row[1:])) and any(map(shape.covers, above[:index])):
                self._units, self._key_name = row, self._key_name or shape.label(row)
            elif shape.covers(row) or (index == start - 1 and _is_names(row)):
                # R leaves out the cell above the row names.
                short = grid.separator and len(row) == len(grid.row(start)) - 1 and 0 not in shape.values
                self.rows.append(
                    ["", *row] if short and not vocabulary.DATE.fullmatch(words(row[0])) else row
                )
            else:
                continue
            self.top = index
        if not self.rows:
            self.top = start
        self._title = words(" ".join(filter(None, chain.from_iterable(above[: self.top])))[:_TITLE_LENGTH])

    def _add_level(self, row: list[str], *, apart: bool) -> bool:
        shape = self._shape
        labels = [label for at, label in enumerate(zip_longest(*self.rows)) if at != shape.key and any(label)]
        repeated = len(set(labels)) < len(labels)
        lowest = words(shape.label(self.rows[-1]))
        full = all(cell_at(row, position) for position in shape.values) and not row[0].endswith(":")
        of_series = (
            shape.key is not None
            and not vocabulary.DATE.fullmatch(lowest)
            and (shape.dated or bool(self._key_name) or not shape.count(self.rows[-1], "text"))
        )
        if apart and not (full and len(shape.values) > 1):
            return False
        merged = bool(cell_at(row, shape.values[0])) if shape.values else False
        named_level = bool(lowest and shape.label(row)) and not shape.count(row, "text")
        # As under Optuna's "params", the lower row names only some of the columns.
        unnamed = [at for at in shape.values if at and not cell_at(self.rows[-1], at)]
        fills_in = len(self.rows) == 1 and shape.covers(row) and any(cell_at(row, at) for at in unnamed)
        tells_apart = repeated and sum(map(bool, row)) > 1
        if not (fills_in or tells_apart or (of_series and (full or (merged and named_level)))):
            return False
        row = row + [""] * (len(self.rows[-1]) - len(row))
        first = 0 if shape.key is None else shape.key + 1
        # A merged cell's text is in its first column alone.
        for position in range(first + 1, len(row)):
            row[position] = row[position] or row[position - 1]
        self.rows.insert(0, row)
        return True

    def columns(self, cells: list[Cells], height: int) -> list[Column]:
        shape, rows = self._shape, self.rows
        levels = [shape.label(row) for row in rows]
        cells = cells + [[""] * height] * (max(map(len, rows), default=0) - len(cells))
        columns = []
        for position, content in enumerate(cells):
            labels = [cell_at(row, position) for row in rows]
            if position == shape.key and (len(rows) > 1 or not any(labels)):
                column = Column(self._key_name, content)
            else:
                named = any(labels[-1:]) or not _is_blank(content)
                column = labelled(levels, labels if named else [], content)
            column.caption = f"{words(cell_at(self._units, position))} {self._title}".strip()
            columns.append(column)
        return columns


def _is_names(row: list[str]) -> bool:
    kinds = [kind_of(cell) for cell in row if cell]
    return len(kinds) > 1 and set(kinds) == {"text"} and not row[0].endswith(":")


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
