"""Power laws above a minimum, at a known exponent or an uncertain one."""

from __future__ import annotations

import math
from typing import Any

from exactbayes.distributions.arguments import positive
from exactbayes.distributions.distribution import Anchored, Distribution
from exactbayes.distributions.families.beta_prime import BetaPrime
from exactbayes.distributions.families.gamma import Gamma
from exactbayes.distributions.families.transformed import Transformed
from exactbayes.numerics.elementwise import Real, divide, exp, log, log1p, sqrt, where
from exactbayes.numerics.points import Points, Range


class _AboveMinimum(Transformed):
    """minimum * exp(X), for an X of 0 or more."""

    has_one_peak = True
    minimum: Real

    @property
    def support(self) -> Range:
        return Range(lower=self.minimum)

    @property
    def proper(self) -> Any:
        return self._base.proper & (self.minimum > 0)

    def _forward(self, u: Real) -> Real:
        return self.minimum * exp(u)

    def _backward(self, x: Real) -> Real:
        return log1p(divide(x - self.minimum, self.minimum))

    def _log_slope(self, x: Real) -> Real:
        return -log(x)

    def _mode(self) -> Real:
        return self.minimum + 0.0


class Pareto(_AboveMinimum, Anchored):
    """P(X > x) = (minimum / x)**shape: a belief about an upper bound, worth `shape` values up to `minimum`.

    >>> Pareto(3, minimum=10).mean()
    15.0
    """

    parameters = ("shape", "minimum")
    shape: Real

    def __init__(self, shape: Real, minimum: Real) -> None:
        self._set(shape=positive("shape", shape), minimum=positive("minimum", minimum))

    @property
    def _base(self) -> Distribution:
        return Gamma.unchecked(shape=1.0, rate=self.shape)

    def _log_change(self, at: Points) -> Real:
        return -(self.shape + 1) * at.log_ratio(0.0)

    def _mean(self) -> Real:
        return where(self.shape > 1, divide(self.minimum * self.shape, self.shape - 1), math.inf)

    def _std(self) -> Real:
        return where(self.shape > 2, divide(self._mean(), sqrt(self.shape * (self.shape - 2))), math.inf)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "pareto", self.shape, 0.0, self.minimum


class LogLomax(_AboveMinimum):
    """Pareto data whose exponent is Gamma(shape, rate). The exponent may be below 1, so the mean is infinite."""

    parameters = ("shape", "rate", "minimum")
    shape: Real
    rate: Real

    def __init__(self, shape: Real, rate: Real, minimum: Real) -> None:
        self._set(shape=positive("shape", shape), rate=positive("rate", rate), minimum=positive("minimum", minimum))

    @property
    def _base(self) -> Distribution:
        return BetaPrime.unchecked(a=1.0, b=self.shape, scale=self.rate)

    def _mean(self) -> Real:
        return math.inf

    _std = _mean
