"""Named columns, and reading their cells with errors that say where the fault is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trial_ledger import limits
from trial_ledger.errors import InvalidInput
from trial_ledger.importers import dates
from trial_ledger.importers.grid import Cells, as_text
from trial_ledger.importers.numbers import Floats, Numbers, evident_mark, is_missing, parse_numbers, typed
from trial_ledger.importers.vocabulary import words
from trial_ledger.schemas.files import ReadOptions

Rows = NDArray[np.intp]
Params = dict[str, Any]

_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_MARKS = {"point": ".", "comma": ","}


class NoResults(InvalidInput):
    """A grid that holds no table of results, such as a workbook's sheet of notes."""


def clean(text: str) -> str:
    """Text on one line, in one Unicode form, and short enough for a name."""
    text = " ".join(_CONTROL.sub("", text[: limits.NAME_LENGTH - 20]).split())
    return unicodedata.normalize("NFC", text)


def quote(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + rest


def name_from(params: Params) -> str:
    return clean(",".join(f"{key}={value}" for key, value in params.items()))


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names with "(2)", "(3)" after repeats, so that no trial passes for a re-run of another."""
    taken, repeats, result = set(names), Counter[str](), []
    for name in names:
        repeats[name] += 1
        if repeats[name] > 1:
            while f"{name} ({repeats[name]})" in taken:
                repeats[name] += 1
            name = f"{name} ({repeats[name]})"
            taken.add(name)
        result.append(name)
    return result


class Column:
    def __init__(self, name: str, cells: Cells, params: Params | None = None) -> None:
        self.name, self.cells, self.params = clean(name), cells, params or {}
        self.words = words(self.name)
        self.caption = ""  # the words of its unit, and of the titles above the table

    def is_a(self, meaning: re.Pattern[str]) -> bool:
        return meaning.fullmatch(self.words) is not None

    def is_said_to_be(self, meaning: re.Pattern[str]) -> bool:
        return self.is_a(meaning) or meaning.fullmatch(self.caption) is not None

    def text(self, row: int) -> str:
        cell = self.cells[row]
        return as_text(cell) if not isinstance(cell, np.datetime64) or not np.isnat(cell) else ""

    @cached_property
    def groups(self) -> tuple[Rows, Rows]:
        """For each row the number of its value, and for each value its first row, in order of appearance."""
        if isinstance(self.cells, list):
            numbering: dict[str, int] = {}
            code = {
                cell: numbering.setdefault(
                    cell.strip() if cell.isprintable() else clean(cell), len(numbering)
                )
                for cell in dict.fromkeys(self.cells)
            }
            codes = np.fromiter(map(code.__getitem__, self.cells), np.intp, len(self.cells))
            return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
        return group(self.cells)

    @cached_property
    def holds_dates(self) -> bool:
        if not isinstance(self.cells, list):
            return self.cells.dtype.kind == "M"
        sample = [cell for cell in self.cells[:: len(self.cells) // 9 + 1] if not is_missing(cell)]
        return (
            bool(sample)
            and sample[0][:3] not in ("0.0", "-0.")
            and 2 * sum(map(dates.is_date, sample)) > len(sample)
        )


def group(values: NDArray[Any]) -> tuple[Rows, Rows]:
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return np.argsort(order)[codes], firsts[order]


def labelled(levels: Sequence[str], labels: Sequence[str], cells: Cells) -> Column:
    """A column under several header rows. Rows with names, as vectorbt's have, are parameters."""
    if len(labels) > 1 and all(levels) and all(labels) and len(set(levels)) == len(labels):
        params = {
            clean(level): typed(clean(label), evident_mark([label]) or ".")
            for level, label in zip(levels, labels, strict=True)
        }
        return Column(name_from(params), cells, params)
    return Column(" ".join(labels), cells)


class Table:
    def __init__(self, columns: list[Column], lines: Sequence[int], unit: str, options: ReadOptions) -> None:
        self.columns, self.lines, self.unit, self.options = columns, lines, unit, options
        self.comma_separated = False
        self.notes: list[str] = []
        self.ignored: list[str] = []
        self.used: list[Column] = []
        self._numbers: dict[Column, Numbers] = {}

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def cell(self, column: Column, row: int) -> str:
        """A cell and its place, to begin a message."""
        text = quote(column.text(row)) if column.text(row) else "The empty cell"
        return f"{text} in {f'column {quote(column.name)}, ' if column.name else ''}{self.place(row)},"

    def find(self, meaning: re.Pattern[str]) -> Column | None:
        return next((column for column in self.columns if column.is_a(meaning)), None)

    def use(self, meaning: re.Pattern[str]) -> Column | None:
        """Find a column, and keep it off the list of those that were ignored."""
        if column := self.find(meaning):
            self.used.append(column)
        return column

    def note_repeats(self, rows: Rows) -> None:
        self.notes.append(
            f"Exact repeats of an earlier row were left out: {len(rows):,}, "
            f"the first on {self.place(int(rows.min()))}."
        )

    def require_finite(self, column: Column) -> None:
        if (infinite := np.isinf(self.numbers(column))).any():
            raise InvalidInput(
                f"{self.cell(column, int(infinite.argmax()))} is infinite, as after a division by zero. "
                "Correct it, or empty the cell if there is no value."
            )

    def named(self, name: str, option: str) -> Column:
        """The column that an option names, in any letter case, with or without a prefix."""
        key = words(name)
        matches = (
            [column for column in self.columns if column.name == name]
            or [column for column in self.columns if column.words == key]
            or [column for column in self.columns if words(column.name.partition(".")[2]) == key]
            or [column for column in self.columns if column.words.endswith(f" {key}")]
        )
        if len(matches) != 1:
            raise InvalidInput(
                f"{option} names {quote(name)}, but {'several columns fit' if matches else 'no column has'} "
                f"that name. Choose from {listing((column.name for column in matches or self.columns), 20)}."
            )
        return matches[0]

    def ignore(self, columns: Iterable[Column]) -> None:
        dropped = dict.fromkeys(columns)
        self.ignored += [column.name for column in dropped if column.name]
        self.columns = [column for column in self.columns if column not in dropped]

    def parsed(self, column: Column) -> Numbers:
        if column not in self._numbers:
            cells = column.cells
            if isinstance(cells, list) and len(cells) > 5000 and len(set(cells[:5000])) < 1500:
                codes, firsts = column.groups
                distinct = [cells[row] for row in firsts.tolist()]
                self._numbers[column] = parse_numbers(distinct, self._mark(column, distinct)).spread(codes)
            elif isinstance(cells, list):
                self._numbers[column] = parse_numbers(cells, self._mark(column, cells))
            elif column.holds_dates:
                self._numbers[column] = Numbers(np.full(len(self), np.nan), False, np.arange(len(self)))
            else:
                self._numbers[column] = Numbers(np.asarray(cells, dtype=np.float64))
        return self._numbers[column]

    def is_text(self, column: Column) -> bool:
        """Whether a column holds words, and not numbers with a few faults or spreadsheet errors."""
        values, _, unreadable = self.parsed(column)
        if not len(unreadable) or column.text(unreadable[0]).startswith("#"):
            return False
        return 10 * int(np.count_nonzero(~np.isnan(values))) < len(unreadable)

    def numbers(self, column: Column) -> Floats:
        """A column that must hold numbers, with NaN for its empty cells."""
        values, percent, unreadable = self.parsed(column)
        if len(unreadable):
            kind = "a percentage like the others" if percent else "a number"
            raise InvalidInput(
                f"{self.cell(column, unreadable[0])} is not {kind}. Correct it, or empty the cell if there "
                "is no value."
            )
        return values

    def value(self, column: Column, row: int) -> object:
        """A cell as a parameter's value, or None if it is empty."""
        text = clean(column.text(row))
        if is_missing(text):
            return None
        number = float(self.parsed(column).values[row])
        return typed(repr(number)) if abs(number) < 2**53 else typed(text)

    def _mark(self, column: Column, cells: list[str]) -> str:
        if self.options.decimal:
            return _MARKS[self.options.decimal]
        if mark := evident_mark(cells) or self._common_mark:
            return mark
        # Only the likes of 1,234 are left. Beside 987 that may be a thousand; alone, the scale is harmless.
        marked = next((cell for cell in cells if re.search(r"\d[.,]\d{3}", cell)), None)
        if marked is None:
            return "."
        mark = "," if "," in marked else "."
        if not any(re.fullmatch(r"\D*\d{3}\D*", cell) for cell in cells):
            return mark
        if self.comma_separated:
            return "."
        raise InvalidInput(
            f"{self.cell(column, list(column.cells).index(marked))} may have a decimal mark or a thousands "
            "separator. Say which is the decimal mark, with --decimal point or --decimal comma."
        )

    @cached_property
    def _common_mark(self) -> str | None:
        texts = (column.cells for column in self.columns if isinstance(column.cells, list))
        return evident_mark(chain.from_iterable(cells[:: len(self) // 50 + 1] for cells in texts))
