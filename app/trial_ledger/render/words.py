"""Numbers and users' text, as every form of the report writes them."""

import json
import unicodedata
from collections.abc import Mapping
from typing import Any

MISSING = "–"
NAME_LENGTH = 60
# Scripts and emoji need them, and they can't reorder or drive anything.
JOINERS = "\u200c\u200d"
RIGHT_TO_LEFT = ("R", "AL")
LEFT_TO_RIGHT_MARK = "\u200e"


def harmless(text: str) -> str:
    """One line without control characters, which drive a terminal, or overrides, which reorder a page."""
    if text.isprintable():
        return text
    return "".join(
        mark if mark.isprintable() or mark in JOINERS else " " if mark.isspace() else "\ufffd"
        for mark in text
    )


def short(text: str, length: int = NAME_LENGTH) -> str:
    """A user's text for a sentence or a cell. It keeps both ends, as names often differ at the end."""
    if len(text) > length:
        tail = length // 3
        text = f"{text[: length - tail - 1]}…{text[-tail:]}"
    text = harmless(text)
    if not text.isascii() and any(unicodedata.bidirectional(mark) in RIGHT_TO_LEFT for mark in text):
        # Or the numbers beside it would change places.
        return f"{LEFT_TO_RIGHT_MARK}{text}{LEFT_TO_RIGHT_MARK}"
    return text


def value(given: object) -> str:
    """A parameter's value."""
    if isinstance(given, float):
        return f"{given:.6g}"
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def params(given: Mapping[str, Any], length: int = 120) -> str:
    return short(", ".join(f"{name}={value(each)}" for name, each in given.items()), length)


def sharpe(ratio: float | None) -> str:
    if ratio is None:
        return MISSING
    text = f"{ratio:.2f}" if abs(ratio) < 1e4 else f"{ratio:.2g}"
    return "0.00" if text == "-0.00" else text.replace("-", "−")


def interval(low: float | None, high: float | None) -> str:
    return MISSING if low is None or high is None else f"{sharpe(low)} to {sharpe(high)}"


def count(number: float | None) -> str:
    if number is None:
        return MISSING
    return f"{number:,.0f}" if number < 1e9 else "over a billion"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def amount(number: float | None) -> str:
    """Years, or another size that may be fractional."""
    if number is None:
        return MISSING
    if number >= 100:
        return count(number)
    return f"{number:.1f}" if number >= 1 else f"{number:.2g}"


def percent(share: float | None) -> str:
    """Never rounds a chance to none or all."""
    if share is None:
        return MISSING
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.9 < share < 1 else f"{share:.0%}".replace("-", "−")


def p_value(p: float | None) -> str:
    """Never rounds a p-value above 0.05 down to it."""
    if p is None:
        return MISSING
    if p < 0.001:
        return "<0.001"
    return f"{max(p, 0.051):.3f}" if 0.05 < p < 0.1 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def moment(iso: str | None) -> str:
    """An ISO 8601 time in UTC, to the minute; a bare date at midnight."""
    if iso is None:
        return MISSING
    day, time = iso[:10], iso[11:16]
    return day if time in ("", "00:00") else f"{day} {time}"
