"""The von Mises likelihood with neither direction nor concentration known. Given kappa, mu is von Mises too."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions import Distribution, Independent, Mixture, Uniform, VonMises, VonMisesSum
from exactbayes.distributions.families.von_mises import Angular, Wrapped, log_peak, nearest, turn, versine
from exactbayes.distributions.product import Product
from exactbayes.models.families.shape import VAGUE
from exactbayes.models.pairs.base import Marginal, Mark, Pair, PairModel, log_section
from exactbayes.numerics.elementwise import Real, divide, real, share, sqrt, where
from exactbayes.numerics.points import HALF_LINE, LINE
from exactbayes.numerics.shapes import angle_gap, change, with_gap
from exactbayes.statistics import Stats


class _Fit(NamedTuple):
    n: Real
    direction: Real
    length: Real  # of the sum of the unit vectors
    gap: Real  # 1 - length / n
    rounding: Real
    kappa: Real  # the likeliest


class Direction(Angular, Marginal):
    pass


class VonMisesPair(PairModel):
    """A subclass's terms are `n`, `cosines` and `sines`."""

    parameters = ("mu", "kappa")
    outer = "kappa"
    ranges = (LINE, HALF_LINE)
    inner_family = VonMises

    def default_prior(self) -> Independent:
        return Independent(mu=VonMises(0, 0), kappa=VAGUE)

    def fit(self, stats: Stats) -> _Fit:
        direction, length = resultant(stats)
        gap = real(np.maximum(1 - share(length, stats.n), 0.0))
        return _Fit(stats.n, direction, length, gap, 2e-16, kappa_peak(gap, stats.n)[0])

    def log_constant(self, stats: Stats) -> Real:
        fit = self.fit(stats)
        return fit.n * (log_peak(fit.kappa) - fit.kappa * fit.gap)

    def kernel(self, pair: list[Real], fit: _Fit) -> Real:
        return _kernel(pair[1], pair[0], fit)

    def peak(self, stats: Stats) -> Mark:
        """At the copy of the direction nearest the prior's, so that a whole turn is no conflict between them."""
        fit, before = self.fit(stats), self.prior.marginal("mu").mean()
        return nearest(fit.direction, before), divide(1.0, sqrt(fit.kappa * fit.length))

    def inner(self, outer: Real, prior: Independent, fit: _Fit) -> VonMises:
        return _mu_given(outer, prior, fit)

    def marginal(self, name: str, dist: Pair) -> Product:
        if name == "kappa":
            return dist.times(dist.prior.marginal(name), _over_directions, kappa_peak(dist.fit.gap, dist.fit.n))
        typical = self._typical_direction(dist)
        return Direction(dist.times(Uniform(*typical.support), _over_kappas, typical._landmarks()[0]).factors)

    def _typical_direction(self, dist: Pair) -> VonMises:
        typical = _mu_given(dist.outer._quantile(0.5, False), dist.prior, dist.fit)
        return aligned(typical, self.prior.marginal("mu"), dist.fit.direction, dist.fit.length)

    def predictive_of(self, dist: Pair) -> Distribution:
        centre = self._typical_direction(dist).mu
        return Wrapped(dist.averaged(_next_angle, turn(centre)), centre)

    def observation(self, value: tuple[Real, Real]) -> VonMises:
        return VonMises.unchecked(mu=value[0], kappa=value[1])


def aligned(dist: VonMises, prior: Distribution, direction: Real, length: Real) -> VonMises:
    """Under a mixture prior, every part's posterior is put on the same turn: that of the data."""
    if not isinstance(prior, Mixture):
        return dist
    seen = nearest(direction, prior.components[0].median())
    return VonMises.unchecked(mu=where(length > 0, nearest(dist.mu, seen), dist.mu), kappa=dist.kappa)


def resultant(stats: Stats) -> tuple[Real, Real]:
    """The direction and the length of the sum of the unit vectors."""
    return real(np.arctan2(stats.sines, stats.cosines)), real(np.hypot(stats.sines, stats.cosines))


def kappa_peak(gap: Real, n: Real) -> Mark:
    """Angles that point away from the direction peak at a kappa of 0, and are put just beside it."""
    least = divide(0.1, sqrt(n + 1))
    best = with_gap(angle_gap, np.minimum(gap, 1 - least))
    return best, (1 + best) * sqrt(divide(2.0, n))


def gain(kappa: Real, best: Real, gap: Real) -> Real:
    """One angle's log likelihood at `kappa`, less that at `best`."""
    return change(log_peak, angle_gap, best, kappa, kappa - best, 1 + best) - (kappa - best) * gap


def _kernel(kappa: Real, mu: Real, fit: _Fit) -> Real:
    return fit.n * gain(kappa, fit.kappa, fit.gap) - kappa * fit.length * versine(mu - fit.direction)


def _mu_given(kappa: Real, prior: Any, fit: _Fit) -> VonMises:
    return prior.marginal("mu").pulled(fit.direction, kappa * fit.length)


def _over_directions(kappa: Real, prior: Any, fit: _Fit) -> Real:
    return _kernel(kappa, fit.direction, fit) + prior.marginal("mu").log_mean_pull(fit.direction, kappa * fit.length)


def _over_kappas(mu: Real, prior: Independent, fit: _Fit) -> Real:
    """With the direction's own prior, which repeats at every turn and so sets no limits."""
    peak = kappa_peak(fit.gap + (1 - fit.gap) * versine(mu - fit.direction), fit.n)
    return prior.marginal("mu")._logpdf(mu) + log_section(prior.marginal("kappa"), _kernel, peak, mu, fit)


def _next_angle(kappa: Real, prior: Independent, fit: _Fit) -> VonMisesSum:
    direction = _mu_given(kappa, prior, fit)
    return VonMisesSum.unchecked(mu=direction.mu, certainty=direction.kappa, kappa=kappa)
