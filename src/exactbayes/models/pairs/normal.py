"""Models of a Normal's mean and variance, with a separate prior on each: any on the mean."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np

from exactbayes.distributions import Distribution, Independent, InverseGamma, Joint, Law, Normal, StudentT
from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.errors import UsageError
from exactbayes.inference import priors
from exactbayes.models.families.location_scale import LocationScaleModel, log_normal_kernel
from exactbayes.models.pairs.base import Marginal, Pair, PairModel
from exactbayes.numerics.elementwise import Array, Real, divide, log1p, quiet, sqrt, where
from exactbayes.numerics.points import HALF_LINE, LINE, Points
from exactbayes.statistics import Spread, Stats


class NormalPair(PairModel, LocationScaleModel):
    """Given the mean, the variance is inverse gamma. So only the mean needs quadrature."""

    outer = "mu"
    ranges = (LINE, HALF_LINE)
    inner_family = InverseGamma
    default_prior_name = LocationScaleModel.default_prior_name

    def default_prior(self) -> Independent:  # type: ignore[override]
        return Independent(mu=Normal.improper(mu=0, sigma=math.inf), variance=InverseGamma.improper(shape=0, scale=0))

    def conjugate_form(self, prior: Law) -> Law:
        """A prior on one number is the mean's."""
        is_of_mean = isinstance(prior, Distribution) and not isinstance(prior, Joint)
        if is_of_mean and isinstance(prior, InverseGamma):
            raise UsageError(f"{prior!r} looks like a prior on the variance: give Independent(variance={prior!r})")
        return super().conjugate_form(Independent(mu=prior) if is_of_mean else prior)

    def robust(self, weight: float = 0.2, vague: Any = None) -> Self:
        if not isinstance(self.prior, Independent):
            return super().robust(weight, vague)
        mu, variance = self.prior.parts
        vague = priors.vague_part(mu, LINE) if vague is None else vague
        return self.replace(prior=Independent(mu=priors.robust(mu, weight, vague), variance=variance))

    def fit(self, stats: Stats) -> Spread:
        return stats.spread

    def kernel(self, pair: list[Real], fit: Spread) -> Real:
        return log_normal_kernel(pair[0], pair[1], fit)

    def conjugate_update(self, prior: Any, stats: Stats) -> Pair:  # type: ignore[override]
        return _MeanAndVariance.unchecked(model=self, prior=prior, fit=stats.spread)

    def inner(self, outer: Real, prior: Independent, fit: Spread) -> InverseGamma:
        return _variance_given(outer, prior, fit)

    def marginal(self, name: str, dist: Pair) -> Distribution:
        if name == "variance":
            return dist.averaged(_variance_given, HALF_LINE)
        best = _variance_given(dist.fit.mean, dist.prior, dist.fit)
        tightness = where(best.proper, divide(dist.fit.weight, 2 * best.scale), where(dist.fit.weight > 0, np.nan, 0.0))
        likelihood = _Bell.unchecked(data=dist.fit, tightness=tightness, power=best.shape)
        return Marginal([dist.prior.marginal("mu"), likelihood])

    def predictive_of(self, dist: Pair) -> Distribution:
        return dist.averaged(_next_value, LINE, _around_value)


class _MeanAndVariance(Pair):
    @property
    def proper(self) -> Any:
        return self.outer.proper & _variance_given(self.fit.mean, self.prior, self.fit).proper

    @property
    @quiet
    def log_area(self) -> Real:
        """With the height of the bell: prior times likelihood over posterior, at any one variance."""
        best = _variance_given(self.fit.mean, self.prior, self.fit)
        variance = divide(best.scale, best.shape)
        joint = self.prior.marginal("variance")._logpdf(variance) + log_normal_kernel(self.fit.mean, variance, self.fit)
        return super().log_area + joint - best._logpdf(variance)


class _Bell(Factor):
    """The likelihood of the mean alone: (1 + tightness * gap**2) ** -power, like a Student t but perhaps flat."""

    parameters = ("data", "tightness", "power")
    data: Spread
    tightness: Real
    power: Real

    def _logpdf(self, x: Array) -> Real:
        return -self.power * log1p(self.tightness * np.square(self.data.minus(x)))

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        gap = self.data.minus(at.anchor)
        growth = at.step * (at.step - 2 * gap) * (self.tightness / (1 + self.tightness * gap * gap))
        return self._logpdf(at.anchor), -self.power * np.log1p(growth)

    def _landmarks(self) -> Landmarks:
        return [(self.data.mean, divide(1.0, sqrt(2 * self.power * self.tightness)))]


def _variance_given(mu: Real, prior: Any, data: Spread) -> InverseGamma:
    before, gap = prior.marginal("variance"), data.minus(mu)
    squares = data.squares + data.weight * gap * gap
    return InverseGamma.unchecked(shape=before.shape + data.weight / 2, scale=before.scale + squares / 2)


def _next_value(mu: Real, prior: Independent, data: Spread) -> StudentT:
    variance = _variance_given(mu, prior, data)
    return StudentT.unchecked(df=2 * variance.shape, loc=mu, scale=sqrt(divide(variance.scale, variance.shape)))


def _around_value(x: Real, prior: Independent, data: Spread) -> Landmarks:
    return [(x, _next_value(x, prior, data).scale)]
