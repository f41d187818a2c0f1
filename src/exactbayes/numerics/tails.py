"""Tail areas of the Beta and Gamma: SciPy's where they are right, an integral where they are not."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from exactbayes.numerics.elementwise import Array, Real, log, patch, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.rules import laguerre
from exactbayes.numerics.special import deviance, log_gamma_peak


def nudged(shape: Real) -> Real:
    """The next float up. SciPy's special branches for whole shapes lose digits; its general ones do not."""
    return shape * (1 + 2.3e-16)


def beta_tails(a: Real, b: Real, x: Real, y: Real) -> tuple[Real, Real]:
    """P(X <= x) and P(X > x), from both x and y = 1 - x, so that either may be tiny."""
    flip = x > y
    a, b, x = where(flip, b, a), where(flip, a, b), where(flip, y, x)
    b = where(b > 1e4, nudged(b), b)
    near = special.betainc(a, b, x)
    is_mild = (a + b < 1e3) & (x > 1e-3)  # so the rounding of 1 - x is harmless, and `betainc` is far quicker
    far = patch(1 - near, (near > 0.999) & is_mild, special.betainc, b, a, 1 - x)
    far = patch(far, (near > 0.999) & np.logical_not(is_mild), special.betaincc, a, b, x)
    return where(flip, far, near), where(flip, near, far)


def gamma_tails(shape: Real, x: Real) -> tuple[Real, Real]:
    """P(X <= x) and P(X > x) at a rate of one."""
    # Past 4.5 sd below the mean SciPy sums a series, which it cuts short when the shape is large.
    cut_short = (shape > 1e4) & (x < shape - 4 * np.sqrt(shape))
    lower = special.gammainc(shape, x)
    lower = patch(lower, cut_short, lambda shape, x: np.exp(log_far_gamma_tail(shape, x)), shape, x)
    return lower, patch(1 - lower, lower > 0.999, special.gammaincc, shape, x)


def log_beta_height(a: Real, b: Real, x: Real, y: Real) -> Real:
    """The log density of logit(X) at x, where y = 1 - x."""
    peak = log_gamma_peak(a) + log_gamma_peak(b) - log_gamma_peak(a + b)
    return peak - deviance(a, (a + b) * x) - deviance(b, (a + b) * y)


def log_gamma_height(shape: Real, x: Real) -> Real:
    """The log density of log(X) at x, at a rate of one."""
    return log_gamma_peak(shape) - deviance(shape, x)


def log_far_beta_tail(a: Real, b: Real, x: Real, y: Real) -> Real:
    """The log of the smaller tail area, for an x several standard deviations from the mean."""
    small, slope = np.minimum(x, y), a * y - b * x
    outward = np.where((x < y) == (slope > 0), -1.0, 1.0)

    def bend(u: Array) -> Array:
        return (a + b) * (np.log1p(small * np.expm1(outward * u)) - small * outward * u)

    return log_beta_height(a, b, x, y) + _log_decay_area(np.abs(slope), bend)


def log_far_gamma_tail(shape: Real, x: Real) -> Real:
    """The log of the smaller tail area, for an x several standard deviations from the mean."""
    outward = np.sign(x - shape)
    area = _log_decay_area(np.abs(x - shape), lambda u: x * (np.expm1(outward * u) - outward * u))
    return log_gamma_height(shape, x) + area


def _log_decay_area(slope: Array, bend: Callable[[Array], Array]) -> Array:
    """log of the integral over u > 0 of exp(-slope u - bend(u)), where the bend is slight beside the slope."""
    nodes, weights = laguerre(32)
    bends = bend(np.divide.outer(nodes, slope))
    return log(np.tensordot(weights, np.exp(-np.where(np.isnan(bends), 0.0, bends)), 1) / slope)
