"""Large arrays of counts repeat their values, so a costly formula of a count is read from a table."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from exactbayes.numerics.elementwise import Array, Real, patch

ENTRIES = 4096


def looked_up(formula: Callable[..., Real], count: Real, *constants: Real) -> Real:
    """`formula(count, *constants)`. Counts that are large or fractional are computed as usual."""
    if isinstance(count, float) or np.size(count) < ENTRIES or not all(isinstance(x, float) for x in constants):
        return formula(count, *constants)
    with np.errstate(all="ignore"):
        places = count.astype(np.intp) & (ENTRIES - 1)
        if (absent := places != count).all():
            return formula(count, *constants)
        return patch(_table(formula, *constants).take(places), absent, lambda x: formula(x, *constants), count)


@lru_cache(maxsize=64)
def _table(formula: Callable[..., Real], *constants: float) -> Array:
    return formula(np.arange(float(ENTRIES)), *constants)
