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
from exactbayes.numerics.elementwise import Array

ARITHMETIC = {np.add, np.subtract, np.multiply, np.divide, np.log, np.log1p, np.exp, np.sqrt, np.cos, np.sin}
EXACT = 1 << 32  # whole numbers below it add up with no rounding in any block of rows
FACTORS = 32  # that are multiplied together before a log is taken
LONG = 1 << 12  # rows, from which it pays to save a pass


class Formula(NDArrayOperatorsMixin):
    """A NumPy function of columns and numbers. It passes for an array of doubles."""

    def __init__(self, function: np.ufunc, operands: tuple[Any, ...], length: int) -> None:
        self.function, self.operands, self.length = function, operands, length

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        is_plain = method == "__call__" and not options and all(isinstance(x, (Formula, float, int)) for x in operands)
        if is_plain and function in ARITHMETIC:
            return Formula(function, operands, self.length)
        return getattr(function, method)(*map(computed, operands), **options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    @cached_property
    def values(self) -> Array:
        return self.function(*map(computed, self.operands))

    @cached_property
    def total(self) -> float:
        quick = None if "values" in vars(self) else self._quick_total()
        return float(np.add.reduce(self.values) if quick is None else quick)

    @cached_property
    def largest(self) -> float:
        return float(np.maximum.reduce(self.values, initial=-math.inf))

    @property
    def is_exact(self) -> bool:
        """Whether the values are whole numbers, and so small that their total has no rounding."""
        return self.function in (np.add, np.subtract) and all(
            x.is_exact if isinstance(x, Formula) else x % 1 == 0 and abs(x) < EXACT for x in self.operands
        )

    def _quick_total(self) -> float | None:
        first, last = self.operands[0], self.operands[-1]
        if self.is_exact:
            return self.function(*(x.total if isinstance(x, Formula) else x * self.length for x in self.operands))
        if self.function is np.multiply and isinstance(first, Formula) and isinstance(last, Formula):
            return first.values.dot(last.values)
        if self.function is np.multiply:
            return first.total * last if isinstance(first, Formula) else first * last.total
        if self.function in (np.log, np.log1p) and self.length >= LONG:
            return _log_of_product(first.values if self.function is np.log else 1.0 + first.values)
        return None


class Given(Formula):
    """An input's own array, of any numeric type. What its check finds out is kept for the terms."""

    def __init__(self, array: Array, is_whole: bool = False) -> None:
        """`is_whole` says that the check will let through only whole numbers, whatever the type."""
        self.array, self.length, self.is_whole = array, len(array), is_whole or array.dtype.kind != "f"

    def __getitem__(self, rows: Any) -> Given:
        return Given(np.ascontiguousarray(self.array[rows]), self.is_whole)

    @cached_property
    def values(self) -> Array:
        return np.asarray(self.array, dtype=np.float64)

    @cached_property
    def ceiling(self) -> float:
        """The largest value if none is negative or NaN, and else NaN. One pass tells, over the bits as unsigned."""
        dtype = self.array.dtype
        if not dtype.isnative or dtype.itemsize > 8:
            return math.nan
        top = np.maximum.reduce(self.array.view(f"u{dtype.itemsize}"), initial=0).view(dtype)
        return math.nan if math.copysign(1.0, top) < 0 else float(top)

    @cached_property
    def smallest(self) -> float:
        return float(np.minimum.reduce(self.narrow)) if self.length else math.inf

    @cached_property
    def largest(self) -> float:
        return self.ceiling if self.ceiling >= 0 and self.length else super().largest

    @property
    def is_exact(self) -> bool:
        return self.is_whole and self.ceiling < EXACT

    @cached_property
    def narrow(self) -> Array:
        """Counts in the smallest type that holds them, over which every pass is quicker."""
        return self.array.astype(np.min_scalar_type(int(self.ceiling)), copy=False) if self.is_exact else self.array

    def _quick_total(self) -> float | None:
        array = vars(self).get("narrow", self.array)
        if array.dtype.kind == "f" or not self.is_exact:
            return None
        is_small = array.itemsize < 4 and self.ceiling * self.length < EXACT
        return np.add.reduce(array, dtype=np.uint32 if is_small else np.int64)


def computed(column: Any) -> Any:
    """The values of a Formula. Anything else stays as it is."""
    return column.values if isinstance(column, Formula) else column


def stored(column: Any) -> Any:
    """As `computed`, but an input keeps its own type."""
    return column.array if isinstance(column, Given) else computed(column)


def _log_of_product(values: Array) -> float | None:
    """None where a product leaves the range of floats, or the values lie so near 1 that its rounding would show."""
    even = len(values) - len(values) % FACTORS
    try:
        with np.errstate(all="raise"):
            logs = np.log(np.multiply.reduce(values[:even].reshape(FACTORS, -1)))
    except FloatingPointError:
        return None
    return logs.sum() + np.log(values[even:]).sum() if logs.dot(logs) > 1e-4 * len(logs) else None
