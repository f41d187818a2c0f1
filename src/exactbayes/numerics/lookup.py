"""Large arrays of counts repeat their values, so a costly formula of a count is read from a table."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from exactbayes.numerics.elementwise import Array, Real, every, quiet, some

ENTRIES = 4096
FEW = 128  # counts, which are not worth a table


def looked_up(formula: Callable[..., Real], count: Real, *constants: Real) -> Real:
    """`formula(count, *constants)`. Counts that are large or fractional are computed as usual."""
    if isinstance(count, float) or np.size(count) < FEW or not all(isinstance(x, float) for x in constants):
        return formula(count, *constants)
    if count.dtype == np.intp and count.view(np.uintp).max() < ENTRIES:  # as unsigned, a negative one is huge
        return _table(formula, *constants).take(count)
    with np.errstate(all="ignore"):
        places = count.astype(np.intp) & (ENTRIES - 1)
        if every(absent := places != count):
            return formula(count, *constants)
        found = _table(formula, *constants).take(places)
        if some(absent):
            found[absent] = formula(count[absent], *constants)
        return found


@lru_cache(maxsize=64)
@quiet
def _table(formula: Callable[..., Real], *constants: float) -> Array:
    return formula(np.arange(float(ENTRIES)), *constants)
