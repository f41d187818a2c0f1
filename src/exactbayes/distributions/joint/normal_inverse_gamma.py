"""The joint belief about a Normal's mean and variance."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.arguments import finite, positive
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.families.inverse_gamma import InverseGamma
from exactbayes.distributions.families.normal import Normal
from exactbayes.distributions.families.student import StudentT
from exactbayes.distributions.joint.base import Joint, pair
from exactbayes.distributions.joint.factored import is_symmetric
from exactbayes.distributions.joint.regression import MultivariateNormalInverseGamma
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Real, divide, quiet, sqrt, where


class NormalInverseGamma(Joint):
    """variance ~ InverseGamma(shape, scale), and given it, mean ~ Normal(mu, sd=sqrt(variance / count)).

    For a regression, `mu` and `count` cover the coefficients. `count` may then be a symmetric matrix, which makes
    this a `MultivariateNormalInverseGamma`.
    """

    parameters = ("mu", "count", "shape", "scale")
    mu: Real
    count: Real
    shape: Real
    scale: Real

    def __new__(cls, mu: Real = None, count: Real = None, *arguments: Any, **keywords: Any) -> Any:
        matrix = np.asarray(0.0 if count is None else finite("count", count))
        if matrix.ndim == 2 and len(matrix) == matrix.shape[1] > 1 and is_symmetric(matrix):
            return MultivariateNormalInverseGamma(mu, count, *arguments, **keywords)
        return super().__new__(cls)

    def __init__(self, mu: Real, count: Real, shape: Real, scale: Real) -> None:
        self._set(
            mu=finite("mu", mu),
            count=positive("count", count),
            shape=positive("shape", shape),
            scale=positive("scale", scale),
        )

    @classmethod
    def from_precision(cls, mu: Real, count: Real, shape: Real, rate: Real) -> NormalInverseGamma:
        """The normal-gamma spelling, in which 1 / variance ~ Gamma(shape, rate)."""
        return cls(mu, count, shape, positive("rate", rate))

    @classmethod
    def from_chi_squared(cls, mu: Real, count: Real, df: Real, variance: Real) -> NormalInverseGamma:
        """The scaled-inverse-chi-squared spelling: a guess at the variance that is worth `df` observations."""
        spread = InverseGamma.from_chi_squared(df, variance)
        return cls(mu, count, spread.shape, spread.scale)

    @property
    def proper(self) -> Any:
        return (self.count > 0) & (self.shape > 0) & (self.scale > 0)

    def marginal(self, name: str) -> Distribution:
        """The distribution of "mu", "variance" or "precision" alone."""
        if name == "mu":
            spread = sqrt(divide(self.scale, self.shape * self.count))
            return StudentT.unchecked(df=2 * self.shape, loc=self.mu, scale=spread)
        variance = InverseGamma.unchecked(shape=self.shape, scale=where(self.count > 0, self.scale, 0.0))
        if name in ("variance", "precision"):
            return variance if name == "variance" else variance.reciprocal
        raise UsageError(f"there is no parameter {name!r}; the choices are 'mu', 'variance' and 'precision'")

    def next_value(self) -> StudentT:
        """The distribution of a Normal value with this mean and variance."""
        spread = sqrt(divide(self.scale * (self.count + 1), self.shape * self.count))
        return StudentT.unchecked(df=2 * self.shape, loc=self.mu, scale=spread)

    def vaguer(self) -> NormalInverseGamma:
        shape = np.minimum(self.shape, 1.5)
        return NormalInverseGamma(self.mu, np.minimum(self.count, 1.0) / 100, shape, self.scale * shape / self.shape)

    @quiet
    def logpdf(self, value: tuple[Real, Real]) -> Real:
        """The joint log density at a pair (mean, variance)."""
        mean, variance = pair(value, "mu", "variance")
        given = Normal.unchecked(mu=self.mu, sigma=sqrt(divide(variance, self.count)))
        height = self.marginal("variance").logpdf(variance)
        return self._masked(where(np.isneginf(height), height, height + given._logpdf(np.asarray(mean))))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "normal_inverse_gamma", self.mu, self.count, self.shape, self.scale

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        """A pair: the means, and the variances."""
        variance = self.marginal("variance")._sample(shape, rng)
        return self.mu + np.sqrt(variance / self.count) * rng.standard_normal(shape), variance
