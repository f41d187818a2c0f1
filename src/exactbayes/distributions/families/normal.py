"""The Normal distribution."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import finite, fraction, ordered, positive, worth_or_sd
from exactbayes.distributions.distribution import Anchored
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import Points
from exactbayes.numerics.special import LOG_TWO_PI


class Normal(Anchored):
    """The bell curve with mean `mu` and standard deviation `sigma`."""

    parameters = ("mu", "sigma")
    has_one_peak = True
    mu: Real
    sigma: Real

    def __init__(self, mu: Real, sigma: Real) -> None:
        self._set(mu=finite("mu", mu), sigma=positive("sigma", sigma))

    @classmethod
    def from_mean(cls, mean: Real, *, worth: Real | None = None, sd: Real | None = None) -> Normal:
        """The Normal with this mean and either this worth, in readings with an error of 1, or this sd."""
        worth_or_sd(worth, sd)
        return cls(finite("mean", mean), positive("sd", sd) if worth is None else positive("worth", worth) ** -0.5)

    @classmethod
    def from_precision(cls, mu: Real, precision: Real) -> Normal:
        """The Normal whose variance is 1 / precision."""
        return cls(mu, positive("precision", precision) ** -0.5)

    @classmethod
    def from_interval(cls, lower: Real, upper: Real, level: float = 0.95) -> Normal:
        """The Normal that has `level` of its mass between `lower` and `upper`, with equal tails."""
        lower, upper = ordered(finite("lower", lower), finite("upper", upper))
        return cls((lower + upper) / 2, (lower - upper) / 2 / special.ndtri((1 - fraction("level", level)) / 2))

    @property
    def proper(self) -> Any:
        return self.sigma < math.inf

    def _logpdf(self, x: Array) -> Real:
        log_scale = where(self.proper, np.log(self.sigma), 0.0)  # a flat prior has a height, though no area
        return -0.5 * (np.square((x - self.mu) / self.sigma) + LOG_TWO_PI) - log_scale

    def _log_change(self, at: Points) -> Real:
        step = at.step / self.sigma
        return step * ((self.mu - at.anchor) / self.sigma - 0.5 * step)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        z = (x - self.mu) / self.sigma
        return special.ndtr(z), special.ndtr(-z)

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return special.log_ndtr(-np.abs(x - self.mu) / self.sigma)

    def _quantile(self, p: Real, upper: bool) -> Real:
        return self.mu + (-1.0 if upper else 1.0) * special.ndtri(p) * self.sigma

    def _hdi(self, level: Real) -> Any:
        return self._interval((1 - level) / 2)

    def _mean(self) -> Real:
        return self.mu + 0.0

    _mode = _mean

    def _std(self) -> Real:
        return self.sigma + 0.0

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return self.mu + self.sigma * rng.standard_normal(shape)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "norm", self.mu, self.sigma


def linear_combination(normals: Sequence[Any], coefficients: Sequence[Real]) -> Normal:
    """The distribution of a weighted sum of independent Normals, or of posteriors that are Normal.

    >>> linear_combination([Normal(5, 3), Normal(1, 4)], [1, -1])
    Normal(mu=4, sigma=5)
    """
    from exactbayes.distributions.convert import as_law

    dists: list[Any] = [as_law(normal) for normal in normals]
    if not dists or len(dists) != len(coefficients):
        raise UsageError(f"there are {len(dists)} Normals and {len(coefficients)} coefficients; give one for each")
    if others := [dist for dist in dists if not isinstance(dist, Normal) or not np.all(dist.proper)]:
        raise UsageError(f"only proper Normals combine into a Normal, and {others[0]!r} is not one")
    pairs = [(finite("a coefficient", c), dist) for c, dist in zip(coefficients, dists, strict=True)]
    sigma = reduce(np.hypot, (c * dist.sigma for c, dist in pairs), 0.0)
    return Normal(sum(c * dist.mu for c, dist in pairs), sigma)
