"""A column of times, however they are spelled, as values that sort."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from typing import Any

import numpy as np

from exactbayes.numerics.elementwise import Array
from exactbayes.sources.values import BLANKS, BadValueError
from exactbayes.statistics import factorize
from exactbayes.statistics.labels import MISSING

DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b,?(.*)")  # in one order or the other
YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?![\d.])(.*)")
QUARTER = re.compile(r"(\d{4})[- ]?Q([1-4])|Q([1-4])[- /]?(\d{4})", re.IGNORECASE)
MONTH_AND_YEAR = re.compile(r"([^\W\d]{3,})[- ](\d\d)")  # Jan-24, as spreadsheets write it
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
PIVOT_YEAR = 69  # as in POSIX, 68 is 2068 and 69 is 1969


def read_times(values: Any, day_first: bool | None) -> Array:
    """Numbers or datetime64, with NaN or NaT for a blank. Each distinct spelling is read once."""
    if values.dtype.kind in "iufmM":
        return values
    labels, codes = factorize(values)
    texts = [str(label) for label in labels.tolist()]
    filled = [at for at, text in enumerate(texts) if text.lower() not in BLANKS]
    places = np.full(len(texts) + 1, MISSING)
    places[filled] = np.arange(len(filled))
    texts, codes = [texts[at] for at in filled], places[codes]
    try:
        times = _read(texts, day_first)
    except BadValueError as error:
        raise BadValueError(
            "time", error.value, error.rule, int(np.argmax(codes == texts.index(error.value)))
        ) from None
    blank = np.array("NaT", times.dtype) if times.dtype.kind == "M" else np.nan
    return (np.append(times, blank) if codes.min(initial=0) == MISSING else times)[codes]


def chronological(times: Array) -> Array:
    """The order of the rows that have a time. A table that runs newest first is read backwards, ties too."""
    rows = np.flatnonzero(times == times)
    known = times[rows]
    if len(rows) and known[0] > known[-1] and (known[:-1] >= known[1:]).all():
        return rows[::-1]
    return rows[np.argsort(known, kind="stable")]


def _read(texts: list[str], day_first: bool | None) -> Array:
    if all(map(NUMBER.fullmatch, texts)):
        is_whole = all(text.lstrip("+-").isdigit() and len(text) < 20 for text in texts)
        return np.array([int(text) if is_whole else float(text.replace(",", ".")) for text in texts])
    day_first = _is_day_first(texts) if day_first is None else day_first
    times = np.array([_moment(text, day_first) for text in texts], dtype="M8[us]")
    days, seconds = times.astype("M8[D]"), times.astype("M8[s]")
    return days if (days == times).all() else seconds if (seconds == times).all() else times


def _is_day_first(texts: list[str]) -> bool:
    dates = [date for text in texts if (date := DAY_AND_MONTH.fullmatch(text))]
    if any(int(date[1]) > 12 for date in dates):
        return True
    unsure = [date[0] for date in dates if int(date[1]) != int(date[3])]
    if unsure and all(int(date[3]) <= 12 for date in dates):
        rule = "a date that reads one way; say which comes first with --day-first or --month-first (day_first=)"
        raise BadValueError("time", unsure[0], rule)
    return False


def _moment(text: str, day_first: bool) -> datetime:
    try:
        moment = _parse(_year_first(text, day_first))
    except (ValueError, OverflowError):
        order = f" with the {'day' if day_first else 'month'} first" * bool(DAY_AND_MONTH.fullmatch(text))
        raise BadValueError("time", text, f"a date{order}, a time or a number, like the others") from None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _year_first(text: str, day_first: bool) -> str:
    """Rewrite the spellings that a general parser would have to guess at."""
    if found := DAY_AND_MONTH.fullmatch(text):
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        return f"{_year(found[4])}-{month:0>2}-{day:0>2}{found[5]}"
    if found := YEAR_FIRST.fullmatch(text):
        return f"{found[1]}-{found[2]:0>2}-{found[3] or 1:0>2}{found[4]}"
    if found := QUARTER.fullmatch(text):
        return f"{found[1] or found[4]}-{3 * int(found[2] or found[3]) - 2:02}-01"
    if found := MONTH_AND_YEAR.fullmatch(text):
        return f"{found[1]} {_year(found[2])}"
    return text


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) < PIVOT_YEAR else 1900)


def _parse(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser

        if NUMBER.fullmatch(text) or not any(map(str.isdigit, text)) or re.match(r"\d{4}-(1[3-9]|[2-9])", text):
            raise  # the parser would make a date of it all the same
        return parser.parse(text, default=datetime(2000, 1, 1), tzinfos=lambda _, offset: offset or 0)
