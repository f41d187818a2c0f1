"""The inverse gamma distribution: a belief about a variance or a scale."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import checked, ordered, positive, worth_or_sd
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.distribution import Anchored
from exactbayes.distributions.families.gamma import Gamma
from exactbayes.numerics.elementwise import Array, Real, divide, sqrt, where
from exactbayes.numerics.points import HALF_LINE, Points


class InverseGamma(Anchored):
    """The distribution of 1 / X, where X ~ Gamma(shape, rate=scale)."""

    parameters = ("shape", "scale")
    has_one_peak = True
    support = HALF_LINE
    shape: Real
    scale: Real

    def __init__(self, shape: Real, *, scale: Real) -> None:
        self._set(shape=positive("shape", shape), scale=positive("scale", scale))

    @classmethod
    def from_mean(cls, mean: Real, *, worth: Real | None = None, sd: Real | None = None) -> InverseGamma:
        """The one with this mean and either this worth, which is its shape, or this standard deviation."""
        mean = positive("mean", mean)
        worth_or_sd(worth, sd)
        shape = (mean / positive("sd", sd)) ** 2 + 2 if worth is None else worth
        shape = checked("the shape", shape, "above 1 for there to be a mean; give more worth", lambda x: x > 1)
        return cls(shape, scale=mean * (shape - 1))

    @classmethod
    def from_interval(cls, lower: Real, upper: Real, level: float = 0.95) -> InverseGamma:
        """The one that has `level` of its mass between `lower` and `upper`, with equal tails."""
        lower, upper = ordered(positive("lower", lower), positive("upper", upper))
        reciprocal = Gamma.from_interval(1 / upper, 1 / lower, level)
        return cls(reciprocal.shape, scale=reciprocal.rate)

    @classmethod
    def from_precision(cls, shape: Real, *, rate: Real) -> InverseGamma:
        """The belief about a variance whose reciprocal, the precision, is Gamma(shape, rate)."""
        return cls(shape, scale=positive("rate", rate))

    @classmethod
    def from_chi_squared(cls, df: Real, variance: Real) -> InverseGamma:
        """The scaled inverse chi-squared: a guess at the variance that is worth `df` observations."""
        df = positive("df", df)
        return cls(df / 2, scale=df * positive("variance", variance) / 2)

    @property
    def proper(self) -> Any:
        return (self.shape > 0) & (self.scale > 0)

    @property
    def reciprocal(self) -> Gamma:
        """The distribution of 1 / X: of the precision, where X is a variance."""
        return Gamma.unchecked(shape=self.shape, rate=self.scale)

    def _logpdf(self, x: Array) -> Real:
        return where(x > 0, self.reciprocal._logpdf(divide(1.0, x)) - 2 * np.log(x), -math.inf)

    def _log_change(self, at: Points) -> Real:
        log_ratio = at.log_ratio(0.0)
        return -(self.shape + 1) * log_ratio - self.scale / at.anchor * np.expm1(-log_ratio)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        above, below = self.reciprocal._bounded_tails(divide(1.0, x))
        return below, above

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return self.reciprocal._log_far_tail(1 / x, not upper)

    def _quantile(self, p: Real, upper: bool) -> Real:
        return divide(1.0, self.reciprocal._quantile(p, not upper))

    def _interval(self, tail: Real) -> Any:
        return [divide(1.0, end) for end in self.reciprocal._interval(tail)][::-1]

    def _mean(self) -> Real:
        return where(self.shape > 1, divide(self.scale, self.shape - 1), math.inf)

    def _std(self) -> Real:
        return where(self.shape > 2, divide(self._mean(), sqrt(self.shape - 2)), math.inf)

    def _mode(self) -> Real:
        return divide(self.scale, self.shape + 1)

    def _landmarks(self) -> Landmarks:
        centre = divide(self.scale, self.shape)
        return [(centre, divide(centre, sqrt(self.shape)))]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return divide(1.0, self.reciprocal._sample(shape, rng))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "invgamma", self.shape, 0.0, self.scale
