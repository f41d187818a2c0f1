"""The one root finder: Newton's or the secant method, held inside a bracket, on whole arrays."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, Real, every, quiet, real, some

MOST_STEPS = 300
BRISK = 0.2  # steps that shrink this fast need no bracket


@quiet
def solve(
    function: Callable[[Array], Real | tuple[Real, Real]],
    start: Real,
    lower: Real = -math.inf,
    upper: Real = math.inf,
    tolerance: Real = 1e-12,
    slope: Real = math.nan,
) -> Real:
    """Where an increasing function crosses zero; an end of the bracket if it never does; NaN where it is NaN.

    `function` returns its value and slope, or else its value alone, when `slope` may guess the first. Scale the
    variable so that features are about 1 wide.
    """
    x = np.asarray(start, dtype=np.float64)
    last_x = last_value = last_size = np.asarray(math.nan)
    done = np.False_
    for step in range(MOST_STEPS):
        answer = function(x)
        if isinstance(answer, tuple):
            value, slope = answer
        else:
            value, slope = answer, (answer - last_value) / (x - last_x) if step else slope
        new = x - value / slope
        size = np.abs(new - x)
        shrink = size / last_size if step else size
        trusted = (new >= lower) & (new <= upper) & (slope > 0) & (slope < math.inf)
        # Once the steps shrink fast, what is left after this one is far less than the step itself.
        left = size * np.fmin(np.maximum(shrink, last_size), 1.0) if step else size
        if not every(trusted & (shrink < BRISK) | done):
            lower, upper = np.where(value <= 0, x, lower), np.where(value >= 0, x, upper)
            crawls = (size > 0.7 * last_size) & (upper - lower < math.inf)
            leaps = size > 1 + np.abs(x)  # off a flat stretch, to where the function may make no sense
            trusted = trusted & ~(crawls | leaps)
            new = np.where(trusted, new, _next_probe(x, value, lower, upper))
            left = np.where(trusted, left, np.abs(new - x))
            size = np.where(trusted, size, math.nan)  # the way back from a probe is long, but no crawl
        last_x, last_value, last_size = x, value, size
        x = np.where(done, x, new) if some(done) else new
        done = done | ~(left > tolerance + 4e-16 * np.abs(x))
        if every(done):
            return real(x)
    raise AccuracyError("a root could not be found to the promised digits")


def _next_probe(x: Array, value: Array, lower: Array, upper: Array) -> Array:
    """Stride towards the root until it is bracketed closely, then bisect."""
    stride = x - np.sign(value) * (1 + np.abs(x))
    middle = lower + (upper - lower) / 2
    return np.where(np.abs(middle - x) < np.abs(stride - x), middle, stride)


@quiet
def first_whole(holds: Callable[[Array], Array], start: Real, stride: Real, lower: Real, upper: Real) -> Real:
    """The least whole number from `lower` to `upper` at which a condition starts to hold, or else `upper`."""
    below, above = np.asarray(lower - 1.0), np.asarray(upper + 0.0)  # fails at one, holds at the other
    probe, stride = np.floor(np.clip(start, lower, upper)), np.maximum(np.ceil(stride), 1.0)
    for _ in range(10 * MOST_STEPS):
        held = holds(probe)
        below, above = np.where(held, below, probe), np.where(held, probe, above)
        middle = np.floor(below / 2 + above / 2)
        near = above - below <= 2 * stride
        new = np.where(near, middle, np.where(held, above - stride, below + stride))
        unsettled = (above - below > 1) & ~(near & ((new <= below) | (new >= above))) & np.isfinite(new)
        if not unsettled.any():
            return real(above)
        probe, stride = np.where(unsettled, new, probe), 2 * stride
    raise AccuracyError("a whole-number search did not end")
