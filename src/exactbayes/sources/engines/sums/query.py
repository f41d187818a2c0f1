"""The aggregates that terms ask of an engine, gathered into one grouped query."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from exactbayes.errors import AccuracyError
from exactbayes.numerics import elementwise
from exactbayes.numerics.elementwise import Array
from exactbayes.statistics import Column

USED = "used"  # 1 in a row that counts, and null in any other
WEIGHT = "weight"
MOST_LOSS = 1e6  # how many rounding errors a statistic may carry: ten digits remain


class NeedsRowsError(AccuracyError):
    """An engine's aggregates cannot give the promised digits, though the rows themselves might."""


class Expressions:
    """The Math of engines. A constant stays a float."""

    def log1p(self, x: Column) -> Column:
        """Engines share no such function, so what the addition rounds away is put back."""
        rounded = 1.0 + x
        return self.log(rounded) + (x - (rounded - 1.0)) / rounded

    def __getattr__(self, name: str) -> Any:
        on_expression, on_float = operator.methodcaller(name), getattr(elementwise, name)
        return lambda x: on_expression(x) if isinstance(x, nw.Expr) else on_float(x)


def times(value: nw.Expr, factor: Column) -> Column:
    """The product, with no work for the engine where the factor is a constant 0 or 1."""
    return value * factor if isinstance(factor, nw.Expr) or factor not in (0, 1) else value if factor else 0.0


class Total(NamedTuple):
    key: str
    factor: float = 1.0


class Cells:
    """What came back: a row for each label as the engine spells it."""

    def __init__(self, found: Mapping[str, Array]) -> None:
        self.found = found
        self.rows = self[Total(USED)]
        self.sound = np.ones(len(self.rows), dtype=bool)  # which cells have kept their digits
        self.retry: Callable[[], Any] | None = None  # gives a lesson for another query, should no pivot do

    def __getitem__(self, total: Total) -> Array:
        """NaN where the engine had no value to take the largest of."""
        return np.multiply(self.found[total.key], total.factor, dtype=np.float64, casting="unsafe")

    def subtract(self, total: Array, excess: Array, scale: float = 0.0) -> Array:
        """Take off what a pivot added to a total of terms of one sign, and judge whether digits were lost."""
        rest = np.maximum(total - excess, 0.0)
        self.require(excess <= (rest + scale) * np.maximum(MOST_LOSS / self.rows, 1.0))
        return rest

    def require(self, enough_digits: Array) -> None:
        self.sound &= enough_digits | (self.rows == 0)


class Query:
    """Each method notes an aggregate, and returns the Total under which Cells will hold it.

    Inputs are null in the rows that do not count, so no expression meets a value outside the support.
    """

    def __init__(self, weighted: bool, lesson: Any = None) -> None:
        self.weighted, self.lesson = weighted, lesson
        self.weight = WEIGHT if weighted else USED
        self.parts: dict[str, nw.Expr] = {}  # what several columns share
        self.columns: dict[str, nw.Expr] = {}  # computed for each row first: not every engine nests them
        self.aggregates: list[nw.Expr] = []
        self.sums: dict[int, tuple[nw.Expr, Total]] = {}  # by identity, since terms often sum the same input
        self.pivots: dict[str, tuple[nw.Expr, nw.Expr]] = {}

    def column(self, value: Column) -> nw.Expr:
        return value.cast(nw.Float64) if isinstance(value, nw.Expr) else nw.col(USED) * float(value)

    def sum(self, value: Column) -> Total:
        """The weighted total."""
        if not isinstance(value, nw.Expr):
            return Total(self.weight, float(value))
        if id(value) not in self.sums:
            self.sums[id(value)] = value, Total(self._note(self._weighted(value), "sum"))
        return self.sums[id(value)][1]

    def shared(self, value: nw.Expr) -> nw.Expr:
        """The same value, computed once however many aggregates use it."""
        self.parts[key := f"part{len(self.parts)}"] = value
        return nw.col(key)

    def count(self) -> Total:
        """The number of rows with any weight."""
        return Total(self._note(nw.when(nw.col(self.weight) > 0).then(nw.col(USED)), "count"))

    def largest(self, value: Column) -> Total:
        """The largest value among the rows with any weight."""
        return Total(self._note(nw.when(nw.col(self.weight) > 0).then(self.column(value)), "max"))

    def pivot(self, top: Column, bottom: Column) -> tuple[nw.Expr, Total]:
        """A column near total(top) / total(bottom) in each group, and the value that it turned out to have."""
        key = f"pivot{len(self.pivots)}"
        self.pivots[key] = self._weighted(top), self._weighted(bottom)
        return nw.col(key), Total(key)

    def _weighted(self, value: Column) -> nw.Expr:
        return self.column(value) * nw.col(WEIGHT) if self.weighted else self.column(value)

    def _note(self, value: nw.Expr, how: str) -> str:
        key = f"term{len(self.columns)}"
        self.columns[key] = value
        self.aggregates.append(getattr(nw.col(key), how)())
        return key
