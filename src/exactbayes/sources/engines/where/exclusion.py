"""Whether two `where` conditions can share a row, judged from their text alone."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from exactbayes.sources.engines.table import NUMERAL
from exactbayes.sources.engines.where.comparisons import ISO_DATE, OPERATORS, Test, Value
from exactbayes.sources.engines.where.grammar import Junction, parse, tests_in
from exactbayes.statistics.labels import label_text


def exclude_each_other(one: str, other: str) -> bool:
    """True only if no value of some column could meet both.

    >>> exclude_each_other("day <= 5 and shop = 'A'", "day between 6 and 9"), exclude_each_other("a = 1", "b = 2")
    (True, False)
    """
    both = Junction("and", [parse(one), parse(other)])
    tests = tests_in(both)
    for column in {test.column for test in tests}:
        ranks = _ranks([value for test in tests if test.column == column for value in test.values])
        if ranks is not None and not any(
            _may_be(True, both, column, cell, ranks) for cell in (None, *range(2 * len(ranks) + 1))
        ):
            return True
    return False


def _ranks(values: list[Value]) -> dict[Value, int] | None:
    """Odd numbers in the order of the values, which leaves even ones for all that lies between; None if unsure."""
    kinds, texts = {value.kind for value in values}, [label_text(value.text) for value in values]
    keys: list[Any] = texts
    if kinds == {"number"}:
        keys = list(map(float, texts))
        if len(set(keys)) < len(set(map(Decimal, texts))):  # equal in a column of doubles, but not in one of integers
            return None
    elif all(map(ISO_DATE.fullmatch, texts)):
        keys = list(map(datetime.fromisoformat, texts))
    elif kinds not in ({"text"}, {"truth"}) or not _sort_alike(texts):  # a bare word may be another column
        return None
    places = {key: 2 * at + 1 for at, key in enumerate(sorted(set(keys)))}
    return {value: places[key] for value, key in zip(values, keys, strict=True)}


def _sort_alike(texts: list[str]) -> bool:
    """A numeral in quotes is compared as text or as a number, as its column has it."""
    numbers = [float(text) for text in sorted(set(texts)) if re.match(NUMERAL, text)]
    return numbers == sorted(set(numbers))


def _may_be(wanted: bool, node: Junction | Test, column: str, cell: int | None, ranks: Mapping[Value, int]) -> bool:
    """Whether a condition can come out true, or false, where one column holds `cell`. None is a blank."""
    if isinstance(node, Junction):
        parts = (_may_be(wanted != (node.word == "not"), part, column, cell, ranks) for part in node.parts)
        return all(parts) if (node.word == "and") == wanted else any(parts)
    if node.column != column:
        return True
    if node.sign == "null":
        return (cell is None) == wanted
    compare = OPERATORS["=" if node.sign == "in" else node.sign]
    return cell is not None and any(compare(cell, ranks[value]) for value in node.values) == wanted
