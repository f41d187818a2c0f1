"""The beta prime distribution: what waiting times look like when their rate is uncertain."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import positive
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.families.beta import Beta
from exactbayes.numerics.elementwise import Array, Real, divide, sqrt, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import HALF_LINE
from exactbayes.numerics.tails import beta_tails, log_beta_height, log_far_beta_tail


class BetaPrime(Distribution):
    """Gamma(a, rate) data whose rate is Gamma(b, rate=scale). With a = 1 it is the Lomax distribution.

    >>> BetaPrime(1, 3, scale=10).mean()
    5.0
    """

    parameters = ("a", "b", "scale")
    has_one_peak = True
    support = HALF_LINE
    a: Real
    b: Real
    scale: Real

    def __init__(self, a: Real, b: Real, scale: Real = 1.0) -> None:
        self._set(a=positive("a", a), b=positive("b", b), scale=positive("scale", scale))

    @property
    def proper(self) -> Any:
        return (self.a > 0) & (self.b > 0) & (self.scale > 0)

    def _shares(self, x: Array) -> tuple[Real, Real]:
        """x / (x + scale), which is Beta(a, b), and its complement."""
        return divide(x, x + self.scale), divide(self.scale, x + self.scale)

    def _logpdf(self, x: Array) -> Real:
        at_zero = special.xlogy(self.a - 1, 0) + np.log(divide(self.b, self.scale))
        return where(x > 0, log_beta_height(self.a, self.b, *self._shares(x)) - np.log(x), at_zero)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return beta_tails(self.a, self.b, *self._shares(x))

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return log_far_beta_tail(*np.broadcast_arrays(self.a, self.b, *self._shares(x)))

    def _quantile(self, p: Real, upper: bool) -> Real:
        share = Beta.unchecked(a=self.a, b=self.b)._quantile(p, upper)
        rest = self._patch(1 - share, share > 0.9, lambda d, p: Beta.unchecked(a=d.b, b=d.a)._quantile(p, not upper), p)
        return self.scale * divide(share, rest)

    def _mean(self) -> Real:
        return where(self.b > 1, divide(self.scale * self.a, self.b - 1), math.inf)

    def _std(self) -> Real:
        spread = sqrt(divide(self.a + self.b - 1, self.a * (self.b - 2)))
        return where(self.b > 2, self._mean() * spread, math.inf)

    def _mode(self) -> Real:
        return self.scale * np.maximum(self.a - 1, 0.0) / (self.b + 1)

    def _landmarks(self) -> Landmarks:
        centre = divide(self.scale * self.a, self.b)
        return [(centre, centre * sqrt(divide(1.0, self.a) + divide(1.0, self.b)))]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        top, bottom = (rng.standard_gamma(where(self.proper, x, 1.0), shape) for x in (self.a, self.b))
        return self.scale * divide(top, bottom)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "betaprime", self.a, self.b, 0.0, self.scale
