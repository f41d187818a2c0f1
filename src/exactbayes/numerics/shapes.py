"""What the likelihood of a shape or a concentration needs: where it peaks, and how it changes near there.

A billion observations multiply the rounding of a log-gamma by a billion. So a small change is found from the slope,
and never as a difference of two values.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from exactbayes.numerics.elementwise import Array, Real, log, patch, quiet, real
from exactbayes.numerics.on_use import special
from exactbayes.numerics.roots import solve
from exactbayes.numerics.rules import gauss
from exactbayes.numerics.special import STIRLING_FROM, STIRLING_SERIES, log_gamma_peak

NEAR = 0.02  # the relative step up to which three slopes give a change to 15 digits
LEAST_GAP = 1e-13  # values that are more alike than this peak as if they were not


def change(
    function: Callable[[Real], Real], slope: Callable[[Array], Array], start: Real, end: Real, step: Real, span: Real
) -> Real:
    """function(end) - function(start). `step` is end - start, perhaps to more digits; the slope varies over `span`."""

    def by_slope(start: Array, step: Array) -> Array:
        rule = gauss(3)
        return step * (rule.weights @ slope(start + np.outer(rule.nodes, step)))

    return patch(function(end) - function(start), abs(step) < NEAR * span, by_slope, start, step)


def gamma_peak_change(start: Real, end: Real, step: Real | None = None) -> Real:
    return change(log_gamma_peak, gamma_gap, start, end, end - start if step is None else step, start)


def gamma_gap(shape: Real) -> Real:
    """log E[X] - E[log X] for a Gamma: log(shape) - digamma(shape). It is the slope of `log_gamma_peak`."""
    return patch(log(shape) - special.digamma(shape), shape > STIRLING_FROM, _large_gamma_gap, shape)


def _large_gamma_gap(shape: Array) -> Array:
    series = [(2 * k + 1) * coefficient for k, coefficient in enumerate(STIRLING_SERIES)]
    return 0.5 / shape + np.polyval([*series[::-1], 0.0], shape**-2.0)


def angle_gap(kappa: Real) -> Real:
    """1 - E[cos X] for a von Mises distribution about 0."""
    gap = 1 - special.i1e(kappa) / special.i0e(kappa)
    return patch(gap, kappa > 1e4, lambda kappa: np.polyval([1 / 8, 1 / 8, 1 / 2, 0.0], 1 / kappa), kappa)


@quiet
def with_gap(expected: Callable[[Array], Real], gap: Real) -> Real:
    """The parameter at which a gap that falls like 1 / (2 * parameter) is the one seen."""
    goal = np.log(np.maximum(gap, LEAST_GAP))
    return real(np.exp(solve(lambda u: goal - np.log(expected(np.exp(u))), -goal - 0.5, -20.0, 40.0, tolerance=1e-7)))


@quiet
def inverse_digamma(value: Real) -> Real:
    """The search starts from the approximation of Minka (2000)."""
    guess = np.where(value > -2.22, np.exp(value) + 0.5, -1 / (value + np.euler_gamma))

    def miss(ratio: Array) -> tuple[Array, Array]:
        return special.digamma(guess * ratio) - value, guess * trigamma(guess * ratio)

    return real(guess * solve(miss, np.ones_like(guess), 0.5, 2.0))


def trigamma(x: Real) -> Real:
    return special.zeta(2, x)
