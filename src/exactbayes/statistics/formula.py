"""Columns in memory whose arithmetic waits until it is needed, since a total can often do without it.

The total of `trials - y` is a difference of totals, that of `a * b` a dot product, and that of `log(y)` the log of a
product. A model's terms stay plain arithmetic, and each of these still takes about one pass over the rows.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.counts import LIMIT, as_counts, ceiling, total
from exactbayes.numerics.elementwise import Array

ARITHMETIC = {np.add, np.subtract, np.multiply, np.divide, np.log, np.log1p, np.exp, np.sqrt, np.cos, np.sin}
MOST_FACTORS = 256  # that are multiplied together before a log is taken
DEEPEST = 16  # operations that may wait, one upon another: a total of many columns is worked out as it goes
LONG = 1 << 12  # rows, from which it pays to save a pass


class Formula(NDArrayOperatorsMixin):
    """A NumPy function of columns and numbers. It passes for an array of doubles."""

    depth = 0

    def __init__(self, function: np.ufunc, operands: tuple[Any, ...], length: int) -> None:
        self.function, self.operands, self.length = function, operands, length
        self.depth = 1 + max(getattr(operands[0], "depth", 0), getattr(operands[-1], "depth", 0))

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if "out" in options and isinstance(options["out"][0], Formula):
            del options["out"]  # `x += 1` makes a new column, as it does in an engine
        is_plain = method == "__call__" and not options and all(isinstance(x, (Formula, float, int)) for x in operands)
        if is_plain and function in ARITHMETIC:
            formula = Formula(function, operands, self.length)
            return formula if formula.depth <= DEEPEST else formula.values
        return getattr(function, method)(*map(computed, operands), **options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    @cached_property
    def values(self) -> Array:
        return self.function(*map(computed, self.operands))

    @cached_property
    def total(self) -> float:
        quick = self._quick_total() if self.length >= LONG and "values" not in vars(self) else None
        return float(np.add.reduce(self.values) if quick is None else quick)

    @cached_property
    def largest(self) -> float:
        return float(np.maximum.reduce(self.values, initial=-math.inf))

    @property
    def is_exact(self) -> bool:
        """Whether the values are whole numbers, and so small that their total has no rounding."""
        return self.function in (np.add, np.subtract) and all(
            x.is_exact if isinstance(x, Formula) else x % 1 == 0 and abs(x) < LIMIT for x in self.operands
        )

    def _quick_total(self) -> float | None:
        first, last = self.operands[0], self.operands[-1]
        if self.is_exact:
            return self.function(*(x.total if isinstance(x, Formula) else x * self.length for x in self.operands))
        if self.function is np.multiply and isinstance(first, Formula) and isinstance(last, Formula):
            return first.values.dot(last.values)
        if self.function is np.multiply:
            return first.total * last if isinstance(first, Formula) else first * last.total
        if self.function in (np.log, np.log1p):
            return _log_of_product(first.values if self.function is np.log else 1.0 + first.values)
        return None


class Given(Formula):
    """An input's own array, of any numeric type. What its check finds out is kept for the terms."""

    def __init__(self, array: Array, whole: bool = False) -> None:
        """Where the values should be `whole`, a long block of them is narrowed as it is taken."""
        self.array, self.length, self.whole = array, len(array), whole

    def __getitem__(self, rows: Any) -> Given:
        array = np.ascontiguousarray(self.array[rows])
        taken = Given(array, self.whole)
        if self.whole and array.itemsize > 1 and len(array) >= LONG and (counts := as_counts(array)):
            taken.array, taken.ceiling = counts
        return taken

    @cached_property
    def values(self) -> Array:
        return np.asarray(self.array, dtype=np.float64)

    @cached_property
    def ceiling(self) -> float:
        return ceiling(self.array)

    @cached_property
    def smallest(self) -> float:
        return float(np.minimum.reduce(self.array)) if self.length else math.inf

    @cached_property
    def largest(self) -> float:
        return super().largest if math.isnan(self.ceiling) or not self.length else self.ceiling

    @property
    def is_exact(self) -> bool:
        return self.array.dtype.kind != "f" and self.ceiling < LIMIT

    def _quick_total(self) -> float | None:
        return total(self.array, int(self.ceiling)) if self.is_exact else None


def computed(column: Any) -> Any:
    """The values of a Formula. Anything else stays as it is."""
    return column.values if isinstance(column, Formula) else column


def stored(column: Any) -> Any:
    """As `computed`, but an input keeps its own type."""
    return column.array if isinstance(column, Given) else computed(column)


def _log_of_product(values: Array) -> float | None:
    """None where a product leaves the range of floats, or the values lie so near 1 that its rounding would show."""
    try:
        with np.errstate(all="raise"):
            factors = min(int(400 / (1 + np.abs(np.log(values[:: len(values) // 16])).max())) + 1, MOST_FACTORS)
            even = len(values) - len(values) % factors
            logs = np.log(np.multiply.reduce(values[:even].reshape(factors, -1)))
    except (FloatingPointError, ValueError):
        return None
    return logs.sum() + np.log(values[even:]).sum() if logs.dot(logs) > 0.003 * even else None
