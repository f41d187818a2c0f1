"""Quantiles of many distributions at once, from one polynomial in their parameters.

At a fixed probability, a standardised quantile is a smooth function of a spread s and a skew t. A few hundred
exact values fix that function to 12 digits, and a million groups then cost a matrix product.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from exactbayes.numerics.elementwise import Array

Exact: TypeAlias = Callable[[float, Array, Array], Array]  # (p, s, t) -> one row for each end of an interval

MANY = 2_000  # fewer values than this are quicker one by one
WIDEST = 2.0
_BANDS = (0.05, 0.125, 0.3, 0.7, 1.42, WIDEST)
_NODES = (56, 28)
_TOLERANCE = 3e-12


def interpolated(exact: Exact, p: float, s: Array, t: Array) -> Array | None:
    """`exact(p, s, t)` for flat arrays with 0 < s and |t| <= 1, or None where no polynomial is good enough."""
    widest = s.max()
    band = next((band for band in _BANDS if widest <= band), None)
    if band is None or (series := _series(exact, p, band)) is None:
        return None
    ends, along_t, along_s = series.shape
    rows = series.reshape(-1, along_s) @ _basis(s * (2 / band) - 1, along_s)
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
    s_nodes, t_nodes = (chebyshev.chebpts1(size) for size in _NODES)
    s, t = np.meshgrid((s_nodes + 1) * band / 2, t_nodes)
    values = np.reshape(exact(p, s.ravel(), t.ravel()), (-1, *s.shape))
    if not np.isfinite(values).all():
        return None
    to_s, to_t = (np.linalg.inv(chebyshev.chebvander(x, len(x) - 1)) for x in (s_nodes, t_nodes))
    series = to_t @ values @ to_s.T
    _, along_t, along_s = np.max(np.nonzero(np.abs(series) > _TOLERANCE), axis=1) + 1
    converged = along_s <= len(s_nodes) - 4 and along_t <= len(t_nodes) - 4
    return np.ascontiguousarray(series[:, :along_t, :along_s]) if converged else None
