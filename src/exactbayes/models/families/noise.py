"""The scales of a weak prior on means and variances together."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.numerics.elementwise import Array, Real, real, where

WEAK_COUNT = 0.1  # observations: a mean then spreads over about three times the data's sd
ROUNDING = 1e-24  # of the whole variance: an exact fit leaves less


def weak_scales(mean: Real, variance: Real, of_runs: Array | None) -> tuple[Real, float]:
    """The variance of each column's noise, and a worth for the means that lets them cover all the data.

    The noise is the median variance of the runs that vary, so that neither jumps nor outliers inflate it.
    """
    noise = variance = where(variance > 0, variance, where(mean != 0, mean * mean, 1.0))
    if of_runs is not None:
        varying = np.ma.masked_where(~((of_runs > 0) & (of_runs < math.inf)), of_runs)
        median = np.ma.median(varying, axis=0)  # type: ignore[no-untyped-call]
        noise = np.clip(np.ma.filled(median, math.inf), ROUNDING * variance, variance)
    return real(noise), WEAK_COUNT * float(np.min(noise / variance))
