"""Arithmetic that runs on floats and arrays alike, keeps floats as floats, and never raises."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Real: TypeAlias = Any  # a float, or an array of them

# Infinities and NaNs are answers here, so NumPy's warnings about them are noise.
quiet = np.errstate(all="ignore")


def real(value: Any) -> Real:
    """A plain float for one number, a float64 array for more."""
    if type(value) is float:
        return value
    if isinstance(value, (float, int)):
        return float(value)
    array = np.asarray(value, dtype=np.float64)
    return array if array.ndim else float(array)


def _either(on_float: Callable[[float], float], on_array: Callable[[Any], Any]) -> Callable[[Real], Real]:
    silent = quiet(on_array)

    def function(x: Real) -> Real:
        if not isinstance(x, float):
            return silent(x)
        try:
            return on_float(x)
        except (ValueError, OverflowError):
            return float(silent(x))

    return function


def _log1p(x: Array) -> Array:
    """A plain log takes under half the time, and loses nothing where no value is small."""
    return np.log(1 + x) if isinstance(x, np.ndarray) and x.size > 4_096 and x.min() > 0.01 else np.log1p(x)


log = _either(math.log, np.log)
log1p = _either(math.log1p, _log1p)
exp = _either(math.exp, np.exp)
sqrt = _either(math.sqrt, np.sqrt)
cos = _either(math.cos, np.cos)
sin = _either(math.sin, np.sin)
_divide = quiet(np.divide)


def divide(top: Real, bottom: Real) -> Real:
    """top / bottom, infinite or NaN where the bottom is zero."""
    if type(top) is float and type(bottom) is float and bottom:
        return top / bottom
    return real(_divide(top, bottom))


def share(part: Real, whole: Real) -> Real:
    """part / whole, and zero where the whole is zero: the mean of no data."""
    ratio, is_empty = divide(part, whole), whole == 0
    return where(is_empty, 0.0, ratio) if some(is_empty) else ratio


def where(condition: Any, yes: Real, no: Real) -> Real:
    if isinstance(condition, np.ndarray) or isinstance(yes, np.ndarray) or isinstance(no, np.ndarray):
        return np.where(condition, yes, no)
    return yes if condition else no


def every(condition: Any) -> bool:
    """Counting is several times quicker than `all` and `any` on a small array, and as quick on a large one."""
    return np.count_nonzero(condition) == condition.size if isinstance(condition, np.ndarray) else bool(condition)


def some(condition: Any) -> bool:
    return bool(np.count_nonzero(condition) if isinstance(condition, np.ndarray) else condition)


@quiet
def patch(values: Real, region: Any, formula: Callable[..., Real], *arguments: Real) -> Real:
    """`values`, with `formula(*arguments)` inside `region`. The formula runs on that region alone."""
    if not some(region):
        return values
    values, region, *spread = np.broadcast_arrays(values, region, *arguments)
    patched = np.array(values, dtype=np.float64)
    patched[region] = formula(*(argument[region] for argument in spread))
    return real(patched)
