"""Dates as people and spreadsheets spell them, as microseconds since 1970 in UTC."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from trial_ledger.importers.numbers import Floats
from trial_ledger.schemas.files import DateOrder

Stamps = NDArray[np.int64]

DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1)
_SERIAL_OF_EPOCH = 25_569

# English, then the German, French, Spanish, Italian and Dutch beginnings that differ.
_MONTHS = (
    "jan ene gen jän|feb fév fev|mar mär mrz mrt|apr avr abr|may mai mag mei|jun juin giu|jul juil lug|"
    "aug aoû aou ago|sep set|oct okt ott|nov|dec dez déc dic"
)
_MONTH_OF = {start: number for number, names in enumerate(_MONTHS.split("|"), 1) for start in names.split()}
_MONTH = rf"(?P<name>(?:{'|'.join(_MONTH_OF)})[^\W\d_]{{0,7}})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_DATES = [
    re.compile(pattern)
    for pattern in (
        # pandas writes a week as "first day/last day".
        rf"(?:[\d-]{{10}}/)?{_FULL_YEAR}[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[日.]?",
        r"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?(?P<c>\d{4}|\d\d)",
        rf"{_FULL_YEAR}[-/m年](?P<month>\d\d?)月?",
        rf"(?P<month>\d\d?)[-/]{_FULL_YEAR}",
        rf"{_DAY}[-/ ]?{_MONTH}[-/, ]*{_YEAR}",
        rf"{_MONTH}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"{_MONTH}[-/ ']*{_YEAR}",
        rf"{_FULL_YEAR}[-/ ]{_MONTH}(?:[-/ ]{_DAY})?",
        rf"{_FULL_YEAR}[- ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{_FULL_YEAR}",
        rf"{_FULL_YEAR}-?w(?P<week>\d\d)",
    )
]
_COMPACT = re.compile(rf"{_FULL_YEAR}(?P<month>\d\d)(?P<day>\d\d)")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+")
TIME = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$"
)
_PLAIN_ISO = re.compile(r"(?:1[89]|2[01])\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?", re.ASCII)
_ZONED_ISO = re.compile(rf"(?=.{{17}}){_PLAIN_ISO.pattern}(?:Z|[-+]\d\d:\d\d)", re.ASCII)
_LONGEST_DATE = 60


class NotADate(ValueError):
    def __init__(self, index: int) -> None:
        self.index = index


class AmbiguousDates(ValueError):
    def __init__(self, index: int, orders: Sequence[str]) -> None:
        self.index, self.orders = index, orders


def month_number(name: str) -> int | None:
    name = name.lower()
    return _MONTH_OF.get(name[:4]) or _MONTH_OF.get(name[:3])


def is_date(cell: str) -> bool:
    """Whether a cell is spelled like a date. 2024-02-31 is, so that it is reported and not skipped."""
    return _split(cell) is not None


def parse_dates(cells: list[str], order: DateOrder | None) -> tuple[Stamps, DateOrder | None]:
    """The cells' times, and the order in which dates such as 01/02/2024 were read, if there were any."""
    if all(map(_PLAIN_ISO.fullmatch, cells)):
        with suppress(ValueError):
            return np.array(cells, dtype="datetime64[us]").view(np.int64), None
    if all(map(_ZONED_ISO.fullmatch, cells)):
        with suppress(ValueError):
            seconds = np.array([datetime.fromisoformat(cell).timestamp() for cell in cells])
            return np.rint(seconds * 1e6).astype(np.int64), None
    parts = []
    for index, cell in enumerate(cells):
        if (split := _split(cell)) is None:
            raise NotADate(index)
        parts.append(split)
    unordered = [fields for fields, _ in parts if "a" in fields]
    if not unordered:
        return _stamps(parts, "year-first"), None
    orders: list[DateOrder] = ["day-first", "month-first"]
    if all(len(fields["c"]) == 2 for fields in unordered):
        orders.append("year-first")
    if unordered[0]["mark"] == ".":  # nobody writes month.day.year
        orders.remove("month-first")
    return _settle_order(parts, [order] if order else orders)


def numeric_dates(values: Floats, *, named: bool) -> Stamps | None:
    """Dates kept as numbers: 20240131, spreadsheet serials, Unix times and, if `named`, 202401 or 2024."""
    low, high = values.min(), values.max()
    whole = bool((values == np.floor(values)).all())
    spellings = [(1, "{}-{}-{}"), (100, "{}-{}"), (10_000, "{}-12-31")]
    for scale, spelling in spellings if named else spellings[:1]:
        if whole and low * scale >= 18_000_000 and high * scale < 22_000_000:
            digits = [str(int(value)) for value in values]
            return parse_dates([spelling.format(d[:4], d[4:6], d[6:]) for d in digits], None)[0]
    if (5_000 if named else 20_000) <= low and high < 80_000:
        return np.rint((values - _SERIAL_OF_EPOCH) * 86_400).astype(np.int64) * 1_000_000
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 * per_second <= low and high < 5e9 * per_second:
            return np.rint(values * (1e6 / per_second)).astype(np.int64)
    return None


def spell(stamp: int) -> str:
    """A time for a message, with no clock at midnight."""
    return str(np.datetime64(int(stamp), "us").astype("datetime64[s]")).removesuffix("T00:00:00")


_Parts = tuple[dict[str, str], re.Match[str] | None]


def _split(cell: str) -> _Parts | None:
    if len(cell := cell.strip()) > _LONGEST_DATE:
        return None
    text = _WEEKDAY.sub("", " ".join(cell.lower().split()))
    if clock := TIME.search(text):
        text = text[: clock.start()].rstrip("t ,")
    for pattern in [*_DATES, _COMPACT] if clock else _DATES:
        if match := pattern.fullmatch(text):
            return match.groupdict(), clock
    return None


def _settle_order(parts: list[_Parts], orders: list[DateOrder]) -> tuple[Stamps, DateOrder]:
    readings: dict[DateOrder, Stamps] = {}
    furthest = 0
    for order in orders:
        try:
            readings[order] = _stamps(parts, order)
        except NotADate as error:
            furthest = max(furthest, error.index)
    if not readings:
        raise NotADate(furthest)
    # Read the wrong way round, years of first-of-the-month dates are twelve days of each January.
    even = {order: stamps for order, stamps in readings.items() if _is_even(stamps)} or readings
    (order, stamps), *others = even.items()
    for _, other in others:
        if (differs := stamps != other).any():
            raise AmbiguousDates(int(differs.argmax()), list(even))
    return stamps, order


def _is_even(stamps: Stamps) -> bool:
    steps = np.diff(np.unique(stamps // DAY))
    return len(steps) < 2 or bool(steps.max() <= 10 * np.median(steps) and steps.max() < 3 * steps.min() + 10)


def _stamps(parts: list[_Parts], order: DateOrder) -> Stamps:
    stamps = np.empty(len(parts), dtype=np.int64)
    for index, (fields, clock) in enumerate(parts):
        try:
            moment = _day(fields, order) + (time_of_day(clock) if clock else timedelta())
        except ValueError:
            raise NotADate(index) from None
        stamps[index] = (moment - _EPOCH) // timedelta(microseconds=1)
    return stamps


def _day(fields: dict[str, str], order: DateOrder) -> datetime:
    if "a" in fields:
        keys = {"day-first": "cba", "month-first": "cab", "year-first": "abc"}[order]
        fields = {part: fields[key] for part, key in zip(("year", "month", "day"), keys, strict=True)}
    year = int(fields["year"])
    if year < 100:
        year += 2000 if year < 60 else 1900
    if not 1800 <= year < 2200:
        raise ValueError(year)
    if "week" in fields:
        return datetime.fromordinal(date.fromisocalendar(year, int(fields["week"]), 5).toordinal())
    if "quarter" in fields:
        return datetime(year, 3 * int(fields["quarter"]), 1)
    month = month_number(fields["name"]) if "name" in fields else int(fields["month"])
    return datetime(year, month or 0, int(fields.get("day") or 1))


def time_of_day(clock: re.Match[str]) -> timedelta:
    """The time since midnight in UTC of a match of TIME."""
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError(clock[0])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    microseconds = int((clock["fraction"] or "")[:6].ljust(6, "0"))
    local = timedelta(hours=hour, minutes=minute, seconds=second, microseconds=microseconds)
    return local + offset if clock["sign"] == "-" else local - offset
