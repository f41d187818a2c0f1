"""The uniform distribution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import finite, ordered
from exactbayes.distributions.distribution import Distribution
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.points import Range


class Uniform(Distribution):
    """Every value from `lower` to `upper` is as likely as any other."""

    parameters = ("lower", "upper")
    has_one_peak = True
    lower: Real
    upper: Real

    def __init__(self, lower: Real, upper: Real) -> None:
        lower, upper = ordered(finite("lower", lower), finite("upper", upper))
        self._set(lower=lower, upper=upper)

    @property
    def support(self) -> Range:
        return Range(self.lower, self.upper)

    @property
    def _width(self) -> Real:
        return self.upper - self.lower

    def _logpdf(self, x: Array) -> Real:
        return np.zeros_like(x) - np.log(self._width)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return (x - self.lower) / self._width, (self.upper - x) / self._width

    def _quantile(self, p: Real, upper: bool) -> Real:
        return self.upper - p * self._width if upper else self.lower + p * self._width

    def _mean(self) -> Real:
        return (self.lower + self.upper) / 2

    def _std(self) -> Real:
        return self._width / math.sqrt(12)

    def _mode(self) -> Real:
        return math.nan

    def _in_scipy(self) -> tuple[Any, ...]:
        return "uniform", self.lower, self._width
