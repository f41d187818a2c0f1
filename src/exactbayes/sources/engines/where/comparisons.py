"""One test of a `where` condition. The value decides whether a column is read as text, numbers or dates."""

from __future__ import annotations

import operator
import re
from datetime import datetime
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.sources.engines.fetch import fetch
from exactbayes.sources.engines.table import NUMERAL, POSITION, UNREADABLE, Column, Table, distinct
from exactbayes.sources.times import read_times
from exactbayes.sources.values import BadValueError
from exactbayes.statistics.labels import label_text

OPERATORS = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
TRUTHS = {"true": ["true", "yes", "1", "1.0"], "false": ["false", "no", "0", "0.0"]}
LONG_INTEGER = re.compile("-?[1-9][0-9]{15,38}")
WIDEST = 40  # characters in one
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
ISO_TIME = (
    "^[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"
    "(?:[ T](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.][0-9]+)?)?(?:Z|[+]00(?::00)?)?)?$"
)


class Value(NamedTuple):
    kind: str  # text, number, date or truth; a bare word, or a name in double quotes
    text: str


class Test(NamedTuple):
    column: str
    sign: str  # an operator, "in" or "null"
    values: list[Value]


def outcomes(test: Test, table: Table) -> tuple[nw.Expr, nw.Expr]:
    """Where a test has an answer, and where that answer is yes."""
    column = table.columns[test.column]
    if test.sign == "null":
        return nw.lit(True), column.is_blank()
    kinds, texts = {value.kind for value in test.values}, [value.text for value in test.values]
    if kinds <= {"name", "word"} and test.sign != "in" and texts[0] in table.columns:
        return _between_columns(column, test.sign, table.columns[texts[0]], table)
    if all(map(ISO_DATE.fullmatch, texts)) and not column.is_number:
        return ~column.is_blank(), _on_dates(column, test.sign, texts, table)
    if kinds == {"truth"} and column.is_text:
        truth = {word: float(name == "true") for name, words in TRUTHS.items() for word in words}
        words = [word for word in truth if _compare(truth[word], test.sign, [float(t == "true") for t in texts])]
        lowered = column.text().str.to_lowercase()
        return lowered.is_in(list(truth)), lowered.is_in(words)
    if kinds == {"number"} or column.is_number:
        number = _numbers(column, table)
        holds = _compare(number, test.sign, [_literal(text, column) for text in texts])
        if any(map(LONG_INTEGER.fullmatch, texts)) and not column.dtype.is_float():
            holds = _by_digits(column, test.sign, texts, holds)
        return ~number.is_null(), holds
    text = column.text()
    return ~text.is_null() & (text != ""), _compare(text, test.sign, list(map(label_text, texts)))


def _compare(left: Any, sign: str, values: list[Any]) -> Any:
    if sign != "in":
        return OPERATORS[sign](left, nw.lit(values[0]) if isinstance(left, nw.Expr) else values[0])
    return left.is_in(values) if isinstance(left, nw.Expr) else left in values


def _by_digits(column: Column, sign: str, texts: list[str], roughly: nw.Expr) -> nw.Expr:
    """Identifiers may differ beyond the digits that a double holds, so where the doubles tie the digits decide."""
    longs = list(filter(LONG_INTEGER.fullmatch, texts))
    is_tied = column.number().is_in(list(map(float, longs))) & column.text().str.contains(f"^{LONG_INTEGER.pattern}$")
    sign = sign.translate(str.maketrans("<>", "><")) if longs[0].startswith("-") and sign != "<>" else sign
    exactly = _compare(column.text().str.zfill(WIDEST), sign, [text.zfill(WIDEST) for text in longs])
    return nw.when(is_tied).then(exactly).otherwise(roughly)


def _literal(text: str, column: Column) -> float:
    if text.lower() in TRUTHS:
        return float(text.lower() == "true")
    if not re.match(NUMERAL, text):
        raise UsageError(f"column {column.name!r} holds numbers, but where (--where) compares it with {text!r}")
    is_narrow = column.dtype == nw.Float32  # whose 0.1 is not the double 0.1
    return float(np.float32(text)) if is_narrow else float(text)


def _numbers(column: Column, table: Table) -> nw.Expr:
    """A column's numbers. A word among them is an error, since it would silently pass or fail the test."""
    number = column.number()
    if not column.is_number:
        found = fetch(table.frame.filter(number == UNREADABLE).head(1))
        if len(found[column.key]):
            rule = "a number, since where (--where) compares it with one; text goes in single quotes"
            error = BadValueError(column.name, found[column.key][0], rule)
            raise DataError(table.explain(column, error, int(found[POSITION][0]) if POSITION in found else None))
    return number


def _between_columns(left: Column, sign: str, right: Column, table: Table) -> tuple[nw.Expr, nw.Expr]:
    known, compare = ~left.is_blank() & ~right.is_blank(), OPERATORS[sign]
    if left.dtype.is_temporal() and right.dtype.is_temporal():
        return known, compare(nw.col(left.key), nw.col(right.key))
    if left.is_text and right.is_text and compare in (operator.eq, operator.ne):
        same = (left.text() == right.text()) | _same_number(left.number(), right.number())
        return known, same if compare is operator.eq else ~same
    return known, compare(_numbers(left, table), _numbers(right, table))


def _same_number(left: nw.Expr, right: nw.Expr) -> nw.Expr:
    return (left == right) & (left != UNREADABLE)


def _on_dates(column: Column, sign: str, texts: list[str], table: Table) -> nw.Expr:
    try:
        moments = list(map(datetime.fromisoformat, texts))
    except ValueError as error:
        raise UsageError(f"where (--where) has a date that does not exist: {error}") from None
    if column.dtype.is_temporal():
        times = nw.col(column.key)
        if getattr(column.dtype, "time_zone", None):
            times = times.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return _compare(times.cast(nw.Datetime()), sign, moments)
    # ISO times in UTC compare by their digits, inside the engine. Other spellings are read here, each once.
    text = column.text()
    is_iso = text.str.contains(ISO_TIME)
    digits = nw.concat_str([text.str.replace_all("[^0-9]", ""), nw.lit("0" * 12)]).str.slice(0, 20)
    holds = is_iso & _compare(digits, sign, [f"{moment.year:04}{moment:%m%d%H%M%S%f}" for moment in moments])
    spellings = distinct(table.frame.filter(~is_iso), text)
    try:
        read = read_times(spellings, table.options.day_first).astype("M8[us]").tolist()
    except BadValueError as error:
        raise DataError(table.explain(column, error, None)) from None
    passing = [other for other, at in zip(spellings, read, strict=True) if at and _compare(at, sign, moments)]
    return holds | text.is_in(passing) if passing else holds
