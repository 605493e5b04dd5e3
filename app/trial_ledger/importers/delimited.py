"""CSV and its relatives into a grid."""

import csv
import io
import re
from array import array
from collections import Counter
from itertools import compress, count, repeat

import numpy as np
from charset_normalizer import from_bytes

from trial_ledger import limits
from trial_ledger.errors import InvalidInput
from trial_ledger.importers.grid import Cells, Grid, require_size
from trial_ledger.importers.numbers import evident_mark, plain_numbers

_SEPARATORS = "\t;|,"  # by precedence: a comma may be a decimal mark
_QUOTED = re.compile(r'"[^"]*"')
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_WIDE = 16


def decode(data: bytes) -> str:
    # An empty sample leaves validity to decide. Judged as prose, a table in UTF-8 can pass for cp1252.
    match = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise InvalidInput(
            "The file is not a table that can be read. Save it as CSV (UTF-8), .xlsx or Parquet."
        )
    return str(match)


def read_delimited(text: str) -> Grid:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    require_size(text.count("\n"), 1, limits.FILE_CELLS // 2)
    lines = text.split("\n")
    if re.fullmatch(r'"?sep=."?\W*', lines[0], re.IGNORECASE):
        lines[0] = ""
    whole_rows = '"' not in text or all(line.count('"') % 2 == 0 for line in lines)
    separator = _separator(lines if whole_rows else _QUOTED.sub("", "\n".join(lines)).split("\n"))
    if separator == " ":
        lines = [line.strip() for line in lines]
    elif whole_rows:
        return _LineGrid(lines, separator)
    return _parsed(lines, separator)


def _separator(lines: list[str]) -> str:
    """The character that splits the most lines into the same number of cells."""
    sample = [
        _QUOTED.sub("", line) for line in lines[:20] + lines[20 :: len(lines) // 10 + 1] if line.strip()
    ]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in sample)
        return max((lines for cuts, lines in counts.items() if cuts), default=0)

    best = max(_SEPARATORS, key=agreement)
    spaced = sum(len(line.split(None, 1)) > 1 for line in sample)
    return " " if 3 * agreement(best) < spaced and 2 * spaced > len(sample) else best


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
    rows, starts = [], [1]
    try:
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        raise InvalidInput(f"Line {starts[-1]} can't be read as CSV ({error}). Check its quotes.") from None
    return rows, starts[:-1]


def _parsed(lines: list[str], separator: str) -> Grid:
    """The general way, for cells that hold line breaks."""
    require_size(sum(map(str.count, lines, repeat(separator))), 1, limits.FILE_CELLS)
    rows, starts = _split([*lines, "", ""], separator)
    if rows[-1]:
        raise InvalidInput(f"Line {starts[-1]} opens a quote that is never closed. Close or remove it.")
    grid = Grid(rows, starts, "line")
    grid.separator = separator
    return grid


class _LineGrid(Grid):
    """A row a line. Lines are split only when asked for, so that numbers can be parsed in bulk."""

    separator: str

    def __init__(self, lines: list[str], separator: str) -> None:
        blank = f'{_SPACES}"\x1a{separator}'
        filled = list(map(bool, map(str.lstrip, lines, repeat(blank))))
        self.lines = array("q", compress(count(1), filled))
        self._text = list(compress(lines, filled))
        self.separator, self.unit = separator, "line"

    def row(self, index: int) -> list[str]:
        line = self._text[index]
        require_size(1, line.count(self.separator), limits.FILE_CELLS)
        cells = _split([line], self.separator)[0][0] if '"' in line else line.split(self.separator)
        return list(map(str.strip, cells))

    def columns(self, start: int, stop: int) -> tuple[list[Cells], list[int]]:
        lines, separator = self._text[start:stop], self.separator
        first = self.row(start)
        width = len(first)
        require_size(len(lines), width, limits.FILE_CELLS)
        if width >= _WIDE and (columns := self._numeric_block(lines, first)):
            return columns, []
        counts = set(map(str.count, lines, repeat(separator)))
        require_size(len(lines), max(counts), limits.FILE_CELLS)
        text = separator.join(lines)
        if '"' in text or len(counts) > 1:
            grid = _parsed(lines, separator)
            if len(grid) != len(lines):
                raise InvalidInput("A quote inside a cell runs over a line's end. Quote the whole cell.")
            return grid.columns(0, len(grid))
        cells = text.split(separator)
        return [cells[position::width] for position in range(width)], []

    def _numeric_block(self, lines: list[str], first: list[str]) -> list[Cells] | None:
        """The usual large file: a few leading columns of any kind, then nothing but plain numbers."""
        separator, width = self.separator, len(first)
        lead = max((at + 1 for at in range(4) if plain_numbers(first[at], 1) is None), default=0)
        if separator != "," and evident_mark(lines[-1].split(separator)[lead:]) != ".":
            return None
        block = np.empty((len(lines), width - lead))
        leading = []
        for index, line in enumerate(lines):
            *cells, rest = line.split(separator, lead)
            if separator != ",":
                rest = "?" if "," in rest else rest.replace(separator, ",")
            values = plain_numbers(rest, width - lead)
            if values is None or len(cells) != lead or '"' in line:
                return None
            block[index] = values
            leading.append(cells)
        return [*map(list, zip(*leading, strict=True)), *np.ascontiguousarray(block.T)]
