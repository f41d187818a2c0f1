"""Whether columns in memory hold what the model allows, and which of their rows have blanks."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from exactbayes.errors import DataError
from exactbayes.numerics.elementwise import Array, some
from exactbayes.sources.values import BadValueError, rule_of
from exactbayes.statistics import Input, Support
from exactbayes.statistics.block import split
from exactbayes.statistics.formula import Given, stored
from exactbayes.statistics.inputs import LARGEST


def complete_rows(inputs: Sequence[Input], columns: Mapping[str, Any], start: int | None) -> Array | None:
    """Which rows have no blank, if any has one. Raises at a bad value, counting the rows from `start`."""
    gaps = []
    for wanted in inputs:
        value = columns[wanted.name]
        if type(value) is not float:
            gaps += [_blanks(column, wanted, start or 0) for column in split(value)]
        elif value == value:
            check_number(value, wanted)
        else:
            raise DataError(f"{wanted.name} is missing in every row")
    for wanted in inputs:
        if partner := wanted.at_most or wanted.needs:
            _check_pair(stored(columns[wanted.name]), stored(columns[partner]), wanted, start)
    found = [gap for gap in gaps if gap is not None]
    return ~reduce(np.logical_or, found) if found else None


def check_number(value: float, wanted: Input) -> None:
    if not wanted.support.allows(value) and value == value:
        raise BadValueError(wanted.name, value, rule_of(wanted))


def _blanks(column: Given, wanted: Input, start: int) -> Array | None:
    if not column.length or _is_plainly_allowed(column, wanted.support):
        return None
    missing = np.isnan(column.values)
    if not (missing.any() and _is_plainly_allowed(column[~missing], wanted.support)):
        bad = ~(wanted.support.allows(column.values) | missing)
        if bad[at := int(bad.argmax())]:
            raise BadValueError(wanted.name, column.array[at], rule_of(wanted), start + at)
    return missing


def _is_plainly_allowed(column: Given, support: Support) -> bool:
    """In as few passes as can be, and with those that the terms will need. False where any value is NaN."""
    lower, upper = support.lower, support.upper
    if lower == 0:
        inside = column.ceiling <= upper
    else:
        inside = (lower == -LARGEST or column.smallest >= lower) and (upper == LARGEST or column.largest <= upper)
        inside = inside and math.isfinite(column.total)
    may_have_fractions = support.whole and column.array.dtype.kind == "f"
    return inside and not (may_have_fractions and some(column.array != np.floor(column.array)))


def _check_pair(value: Any, other: Any, wanted: Input, start: int | None) -> None:
    """The rules that tie one input to another in the same row."""
    bad = value > other if wanted.at_most else some(other == 0) and (value > 0) & (other == 0)
    if not some(bad):
        return
    at = int(np.argmax(bad))
    value, other = (np.ravel(x)[at] for x in np.broadcast_arrays(value, other))
    rule = f"at most {wanted.at_most}, which is {other:.15g}" if wanted.at_most else f"0 where {wanted.needs} is 0"
    raise BadValueError(wanted.name, value, rule, None if start is None else start + at)
