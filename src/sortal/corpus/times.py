"""Dates and times as exports write them, as numbers that sort."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.options import one_of
from sortal.corpus.documents import is_missing, to_list

ORDERS = ("dmy", "mdy", "ymd")

_IN_DIGITS = re.compile(r"(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})\.?(?![\d:]),?(.*)", re.DOTALL)
_CLOCK = re.compile(r"\s*(\d\d?):(\d\d)(?::(\d\d))?\s*")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_EPOCH = datetime(1970, 1, 1)
_MOST_UNREADABLE = 0.02  # as in mail, whose senders write what they like


def as_times(
    values: Any, order: str | None = None, name: Callable[[int], str] = "position {}".format
) -> Array:
    """NaN for a blank. `order` is that of day, month and year, where the dates leave it open."""
    orders = ORDERS if order is None else [one_of("date_order", order.lower(), ORDERS)]
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
    cells = [_cell(value) for value in to_list(values)]
    texts = list(dict.fromkeys(cell for cell in cells if isinstance(cell, str)))
    if all(map(_NUMBER.fullmatch, texts)):
        if _have_the_year_last(texts):
            dashed = [c if c != c else f"{str(c)[:2]}-{str(c)[2:4]}-{str(c)[4:]}" for c in cells]
            return as_times(dashed, order, name)
        return np.array(cells, float)
    readings = {each: np.array([_seconds(text, each) for text in texts]) for each in orders}
    faults = {each: int(np.isnan(seconds).sum()) for each, seconds in readings.items()}
    fitting = [each for each in orders if faults[each] == min(faults.values())]
    seconds = readings[fitting[0]]
    if np.isnan(seconds).mean() > _MOST_UNREADABLE:
        text = texts[int(np.isnan(seconds).argmax())]
        raise InputError(
            f"The time {text[:40]!r}, in {name(cells.index(text))}, is no date"
            f"{' in the order of the others' * bool(_IN_DIGITS.match(text))}. "
            "Write it as 2024-03-31."
        )
    if len({np.argsort(readings[each], kind="stable").tobytes() for each in fitting}) > 1:
        apart = np.ptp([readings[each] for each in fitting], axis=0) > 0
        raise InputError(
            f"Dates such as {texts[int(apart.argmax())][:40]!r} could have the day or the month "
            f"first. Add --date-order {' or '.join(fitting)}."
        )
    known = dict(zip(texts, seconds.tolist(), strict=True))
    return np.array([known.get(cell, cell) for cell in cells], float)  # type: ignore[arg-type]


def _have_the_year_last(numbers: list[str]) -> bool:
    """As 31032024 has. 20240331 sorts as the number that it is."""
    are_dates = all(len(own) == 8 and own.isdecimal() for own in numbers)
    return are_dates and any(own[:2] not in ("19", "20") for own in numbers)


def _cell(value: Any) -> float | str:
    if is_missing(value) or not str(value).strip():
        return np.nan
    if isinstance(value, date):
        return _stamp(value if isinstance(value, datetime) else datetime(*value.timetuple()[:3]))
    return float(value) if isinstance(value, int | float) else str(value).strip()


def _stamp(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _seconds(text: str, order: str) -> float:
    with suppress(ValueError):
        return _stamp(datetime.fromisoformat(text))
    if not (parts := _IN_DIGITS.fullmatch(text)):
        return _in_words(text) if re.search(r"\d{4}|[a-zA-Z]{3}.\d\d", text) else np.nan
    order = "ymd" if len(parts[1]) > 2 else order
    day, month, year = (int(parts.group(1, 3, 4)[order.index(unit)]) for unit in "dmy")
    with suppress(ValueError):
        start = _stamp(datetime(year + 100 * (19 + (year < 70)) * (year < 100), month, day))
        if clock := _CLOCK.fullmatch(parts[5]):
            return start + 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3] or 0)
        return start + (_in_words(parts[5]) if parts[5] else 0)
    return np.nan


@lru_cache(maxsize=1 << 17)
def _in_words(text: str) -> float:
    """A time of day alone counts from midnight."""
    from dateutil import parser

    try:
        return _stamp(parser.parse(text, default=_EPOCH, tzinfos=lambda _, offset: offset))
    except (ValueError, OverflowError):
        return np.nan
