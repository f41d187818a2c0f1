"""Quantiles of many distributions at once, from one polynomial in their parameters.

At a fixed probability, a standardised quantile is a smooth function of a spread s and a skew t. A few hundred
exact values fix that function to 11 digits, and a million groups then cost a matrix product.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.parallel import blockwise
from exactbayes.numerics.repeats import repeats

Exact: TypeAlias = Callable[[float, Array, Array], Array]  # (p, s, t) -> a row for each end of an interval
Ends: TypeAlias = Callable[..., Any]  # (p, *shapes) -> the two ends of an interval

MANY = 2_000  # fewer values than this are quicker one by one
_BANDS = {0.125: (12, 10), 0.4: (18, 14), 0.8: (24, 20), 1.5: (40, 28), 2.01: (52, 36)}  # widest s: nodes in s and t
_TOLERANCE = 1e-11


def intervals(exact: Ends, quick: Ends, p: Real, *shapes: Real) -> Any:
    """`exact(p, *shapes)`. Many at once come from `quick`, which takes flat arrays and gives NaN where it fails."""
    if isinstance(p, np.ndarray) or np.ndarray not in map(type, shapes) or np.broadcast(*shapes).size < MANY:
        return exact(p, *shapes)

    def block(*shapes: Array) -> Array:
        ends = quick(p, *shapes)
        if (failed := np.isnan(ends[0])).any():
            ends[:, failed] = exact(p, *(shape[failed] for shape in shapes))
        return ends

    arrays = np.broadcast_arrays(*shapes)
    flat = [array.ravel() for array in arrays]
    if len(flat) == 1 and (found := repeats(flat)) is not None:  # a shape may repeat though the scale does not
        rows, index = found
        return [end.take(index).reshape(arrays[0].shape) for end in intervals(exact, quick, p, flat[0][rows])]
    return blockwise(block, *flat).reshape(2, *arrays[0].shape)


def interpolated(exact: Exact, p: float, s: Array, t: Array) -> Array:
    """`exact(p, s, t)` for flat arrays with s >= 0 and |t| <= 1, and NaN wherever no polynomial is good enough."""
    values, rest = np.full((2, len(s)), math.nan), np.arange(len(s))
    for band in _BANDS:
        inside = s <= band
        count = np.count_nonzero(inside)
        if count < len(s) / 2 and band < max(_BANDS):  # the next band serves these too
            continue
        if count and (series := _series(exact, p, band)) is not None:
            if count == values.shape[1]:
                return _evaluated(series, s / band, t)
            values[:, rest[inside]] = _evaluated(series, s[inside] / band, t[inside])
            s, t, rest = s[~inside], t[~inside], rest[~inside]
    return values


def _evaluated(series: Array, s: Array, t: Array) -> Array:
    ends, along_t, along_s = series.shape
    rows = series.reshape(-1, along_s) @ _basis(2 * s - 1, along_s)
    return np.einsum("etn,tn->en", rows.reshape(ends, along_t, -1), _basis(t, along_t))


def _basis(x: Array, size: int) -> Array:
    """The first Chebyshev polynomials at x, filled in place."""
    basis = np.empty((max(size, 2), len(x)))
    basis[0], basis[1] = 1.0, x
    twice = 2 * x
    for degree in range(2, size):
        np.multiply(twice, basis[degree - 1], out=basis[degree])
        basis[degree] -= basis[degree - 2]
    return basis[:size]


@lru_cache(maxsize=64)
def _series(exact: Exact, p: float, band: float) -> Array | None:
    s_nodes, t_nodes = (chebyshev.chebpts1(size) for size in _BANDS[band])
    s, t = np.meshgrid((s_nodes + 1) * band / 2, t_nodes)
    values = np.reshape(exact(p, s.ravel(), t.ravel()), (2, *s.shape))
    if not np.isfinite(values).all():
        return None
    to_s, to_t = (np.linalg.inv(chebyshev.chebvander(x, len(x) - 1)) for x in (s_nodes, t_nodes))
    series = to_t @ values @ to_s.T
    _, along_t, along_s = np.max(np.nonzero(np.abs(series) > _TOLERANCE * np.abs(series[:, 0, 0]).max()), axis=1) + 1
    converged = along_s <= len(s_nodes) - 2 and along_t <= len(t_nodes) - 2
    return np.ascontiguousarray(series[:, :along_t, :along_s]) if converged else None
