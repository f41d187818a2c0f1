"""Positive numbers whose logs are Normal, or Student's t."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import finite, positive
from exactbayes.distributions.families.normal import Normal
from exactbayes.distributions.families.student import StudentT
from exactbayes.distributions.families.transformed import Transformed
from exactbayes.numerics.elementwise import Real, exp, log
from exactbayes.numerics.points import HALF_LINE, LINE, Points


class _Exponentiated(Transformed):
    support = HALF_LINE

    def _forward(self, u: Real) -> Real:
        return exp(u)

    def _backward(self, x: Real) -> Real:
        return log(x)

    def _log_slope(self, x: Real) -> Real:
        return -log(x)

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        logs = Points(LINE, log(at.anchor), at.log_ratio(0.0))
        level, change = self._base._log_density(logs)
        return level - logs.anchor, change - logs.offset


class LogNormal(_Exponentiated):
    """exp(X), where X ~ Normal(mu, sigma): a belief about an order of magnitude."""

    parameters = ("mu", "sigma")
    has_one_peak = True
    mu: Real
    sigma: Real

    def __init__(self, mu: Real, sigma: Real) -> None:
        self._set(mu=finite("mu", mu), sigma=positive("sigma", sigma))

    @classmethod
    def from_interval(cls, lower: Real, upper: Real, level: float = 0.95) -> LogNormal:
        """The log-normal that has `level` of its mass between `lower` and `upper`, with equal tails."""
        logs = Normal.from_interval(log(positive("lower", lower)), log(positive("upper", upper)), level)
        return cls(logs.mu, logs.sigma)

    @property
    def _base(self) -> Normal:
        return Normal.unchecked(mu=self.mu, sigma=self.sigma)

    def _mean(self) -> Real:
        return exp(self.mu + self.sigma * self.sigma / 2)

    def _std(self) -> Real:
        return self._mean() * np.sqrt(np.expm1(self.sigma * self.sigma))

    def _mode(self) -> Real:
        return exp(self.mu - self.sigma * self.sigma)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "lognorm", self.sigma, 0.0, exp(self.mu)


class LogStudentT(_Exponentiated):
    """exp(X), where X ~ StudentT(df, loc, scale): log-normal data of uncertain variance. Its mean is infinite."""

    parameters = ("df", "loc", "scale")
    df: Real
    loc: Real
    scale: Real

    def __init__(self, df: Real, loc: Real = 0.0, scale: Real = 1.0) -> None:
        self._set(df=positive("df", df), loc=finite("loc", loc), scale=positive("scale", scale))

    @property
    def _base(self) -> StudentT:
        return StudentT.unchecked(df=self.df, loc=self.loc, scale=self.scale)

    def _mean(self) -> Real:
        return math.inf

    _std = _mean

    def _mode(self) -> Real:
        """The density has a pole at zero, however little mass lies near it."""
        return 0.0
