"""Lays out text for a terminal, in plain characters."""

import shutil
import textwrap
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence

INDENT = "  "
WIDEST, NARROWEST = 110, 60
NARROWEST_NOTE = 28


def width() -> int:
    return max(NARROWEST, min(WIDEST, shutil.get_terminal_size((100, 0)).columns))


def cells(text: str) -> int:
    """The columns that the text takes: two for a wide character, none for an accent."""
    if text.isascii():
        return len(text)
    marks = (mark for mark in text if unicodedata.category(mark) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(mark) in "WF") for mark in marks)


def padded(text: str, size: int, right: bool = False) -> str:
    padding = " " * (size - cells(text))
    return padding + text if right else text + padding


def wrapped(text: str, lead: str = INDENT) -> list[str]:
    """`text` after `lead`, with further lines under its start."""
    room = max(width() - cells(lead), NARROWEST_NOTE)
    first, *rest = textwrap.wrap(text, room, break_on_hyphens=False) or [""]
    return [(lead + first).rstrip(), *(" " * cells(lead) + line for line in rest)]


def labelled(rows: Iterable[tuple[str, str, str]], label_size: int, value_size: int) -> Iterator[str]:
    """Rows of label, value and note. A note with no value takes the value's place."""
    for label, value, note in rows:
        lead = INDENT + padded(label, label_size) + INDENT
        if value and note and cells(value) <= value_size:
            yield from wrapped(note, lead + padded(value, value_size) + INDENT)
        else:
            yield from wrapped(f"{value}. {note}" if value and note else value or note, lead)


def table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> Iterator[str]:
    """The first row is the header. `right` holds the columns to align as numbers."""
    sizes = [max(map(cells, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * size for size in sizes], *rows[1:]):
        line = INDENT.join(padded(cell, sizes[index], index in right) for index, cell in enumerate(row))
        yield (INDENT + line).rstrip()
