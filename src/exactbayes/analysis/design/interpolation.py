"""A costly, monotone function at many points, from its values at a few."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from exactbayes.numerics.elementwise import Array

NODES = chebyshev.chebpts2(9)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))
CAUTION = 5.0  # how many times its last three terms a series is taken to be wrong by


def interpolated(
    function: Callable[[Array, Array], Array],
    x: Array,
    starts: Array,
    allowed: Callable[[Array, Array], Array],
    shortest: int,
) -> tuple[Array, Array]:
    """Values at x, which rises from each of `starts` to the next, and their errors: infinite where there is none.

    A run of points is known by the index of its first. It is halved until a polynomial fits `function(run, x)`
    to within `allowed(run, length)`, or until it is under `shortest`, and so not worth fitting.
    """
    values, errors = np.zeros(len(x)), np.full(len(x), math.inf)
    first, stop = starts[:-1], starts[1:]
    while (long := stop - first >= shortest).any():
        first, stop = first[long], stop[long]
        middle, half = (x[stop - 1] + x[first]) / 2, (x[stop - 1] - x[first]) / 2
        at = middle + half * NODES[:, None]
        known = function(np.tile(first, len(NODES)), at.ravel()).reshape(at.shape)
        is_level = known[0] == known[-1]  # and so throughout, even if it is infinite
        series = TO_SERIES @ np.where(is_level, 0.0, known)
        error = CAUTION * np.abs(series[-3:]).sum(axis=0)
        fits = error <= allowed(first, stop - first)
        for run in np.flatnonzero(fits):
            part = slice(first[run], stop[run])
            values[part] = chebyshev.chebval((x[part] - middle[run]) / half[run], series[:, run])
            values[part] += known[0, run] if is_level[run] else 0.0
            errors[part] = error[run]
        edges = np.array([first, (first + stop) // 2, stop])[:, ~fits]
        first, stop = edges[:-1].ravel(), edges[1:].ravel()
    return values, errors
