"""Lifetimes whose hazard is a power of their age, at a known rate or an uncertain one."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import positive
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.families.beta_prime import BetaPrime
from exactbayes.distributions.families.gamma import Gamma
from exactbayes.distributions.families.transformed import Transformed
from exactbayes.numerics.elementwise import Real, divide, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import HALF_LINE
from exactbayes.numerics.special import log_gamma_moment


class _Root(Transformed):
    """scale * X**(1 / shape)."""

    has_one_peak = True
    support = HALF_LINE
    shape: Real
    scale: Real

    @property
    def proper(self) -> Any:
        return self._base.proper & (self.scale > 0)

    def _forward(self, u: Real) -> Real:
        return self.scale * np.power(u, 1 / self.shape)

    def _backward(self, x: Real) -> Real:
        return np.power(divide(x, self.scale), self.shape)

    def _log_slope(self, x: Real) -> Real:
        return np.log(divide(self.shape, self.scale)) + special.xlogy(self.shape - 1, divide(x, self.scale))

    def _log_moment(self, power: Real) -> Real:
        """log E[X**power]."""
        return special.gammaln(1 + power)

    def _mean(self) -> Real:
        return self.scale * np.exp(self._log_moment(1 / self.shape))

    def _std(self) -> Real:
        first, second = self._log_moment(1 / self.shape), self._log_moment(2 / self.shape)
        return where(second < math.inf, self._mean() * np.sqrt(np.expm1(second - 2 * first)), math.inf)


class Weibull(_Root):
    """P(X > x) = exp(-(x / scale)**shape)."""

    parameters = ("shape", "scale")

    def __init__(self, shape: Real, *, scale: Real) -> None:
        self._set(shape=positive("shape", shape), scale=positive("scale", scale))

    @property
    def _base(self) -> Distribution:
        return Gamma.unchecked(shape=1.0, rate=1.0)

    def _mode(self) -> Real:
        return self._forward(np.maximum(1 - 1 / self.shape, 0.0))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "weibull_min", self.shape, 0.0, self.scale


class Burr(_Root):
    """P(X > x) = (1 + (x / scale)**shape)**-events: Weibull data whose rate is known from so many events."""

    parameters = ("shape", "events", "scale")
    events: Real

    def __init__(self, shape: Real, events: Real, scale: Real) -> None:
        self._set(shape=positive("shape", shape), events=positive("events", events), scale=positive("scale", scale))

    @property
    def _base(self) -> Distribution:
        return BetaPrime.unchecked(a=1.0, b=self.events, scale=1.0)

    def _log_moment(self, power: Real) -> Real:
        exists = self.events > power
        of_rate = log_gamma_moment(where(exists, self.events, 2 * power), 1.0, -power, 0.0)
        return where(exists, super()._log_moment(power) + of_rate, math.inf)

    def _mode(self) -> Real:
        return self._forward(np.maximum(self.shape - 1, 0.0) / (self.shape * self.events + 1))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "burr12", self.shape, self.events, 0.0, self.scale
