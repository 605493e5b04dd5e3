"""A sheet's cells, before anything is known of what they mean."""

import math
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from trial_ledger import limits
from trial_ledger.errors import TooLarge
from trial_ledger.importers.numbers import Floats

# A column: text, or what the file already held as numbers or times.
Cells = list[str] | Floats | NDArray[np.datetime64]


def as_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return str(cell).strip()


def require_size(rows: int, columns: int, cell_limit: int) -> None:
    if rows * columns > cell_limit or columns > limits.FILE_TRIALS:
        raise TooLarge(
            f"The table spans {rows:,} rows and {columns:,} columns, past the limit of {cell_limit:,} cells "
            f"or {limits.FILE_TRIALS:,} columns. Delete stray cells far from the table, or split the file."
        )


def require_unpacked_size(size: int) -> None:
    if size > limits.UNPACKED_UPLOAD_BYTES:
        raise TooLarge(
            f"The file holds {size / limits.MIB:,.0f} MiB when unpacked, past the limit of "
            f"{limits.UNPACKED_UPLOAD_BYTES // limits.MIB} MiB. Split it, and import each part."
        )


class Grid:
    """The rows that hold anything, with the number that each has in the file."""

    separator: str | None = None

    def __init__(self, rows: Sequence[Sequence[object]], lines: Sequence[int], unit: str = "row") -> None:
        kept = [index for index, row in enumerate(rows) if any(map(as_text, row))]
        self._rows = [rows[index] for index in kept]
        self.lines: Sequence[int] = [lines[index] for index in kept]
        self.unit = unit

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        return [as_text(cell) for cell in self._rows[index]]

    def columns(self, start: int, stop: int) -> tuple[list[Cells], list[int]]:
        """The columns of these rows, and each row's length if they are not all the same."""
        rows = self._rows[start:stop]
        lengths = [len(row) for row in rows]
        require_size(len(rows), max(lengths), limits.FILE_CELLS)
        columns = [_column(cells) for cells in zip_longest(*rows, fillvalue="")]
        return columns, lengths if self.separator and len(set(lengths)) > 1 else []

    def transposed(self, start: int) -> Grid:
        rows = [self.row(index) for index in range(start, len(self))]
        require_size(len(rows), max(map(len, rows)), limits.FILE_CELLS)
        columns = list(zip_longest(*rows, fillvalue=""))
        return Grid(columns, range(1, len(columns) + 1), "column")


def _column(cells: Sequence[object]) -> Cells:
    kinds = set(map(type, cells))
    if kinds == {str}:
        return list(cells)  # type: ignore[arg-type]
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return np.array([math.nan if cell == "" else cell for cell in cells], dtype=np.float64)
    return [as_text(cell) for cell in cells]
