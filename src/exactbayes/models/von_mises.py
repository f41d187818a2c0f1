from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions import Distribution, Independent, Mixture, Uniform, VonMises, VonMisesSum
from exactbayes.distributions.batch import finite, positive
from exactbayes.distributions.gamma import HALF_LINE
from exactbayes.distributions.product import Product
from exactbayes.distributions.von_mises import Circular, Wrapped, log_peak, nearest, turn, versine
from exactbayes.errors import UsageError
from exactbayes.inference import Constant, Model
from exactbayes.models.families.pair import Mark, Pair, PairModel, log_section
from exactbayes.models.families.shape import VAGUE, ShapeModel
from exactbayes.numerics.elementwise import Real, divide, real, share, sqrt, where
from exactbayes.numerics.points import LINE, Points, Range
from exactbayes.numerics.shapes import angle_gap, change, with_gap
from exactbayes.statistics import REAL, Column, Input, Math, Stats, Sum, Terms


class VonMisesModel(Model[Any]):
    """Angles in radians around one direction: y ~ VonMises(mu, kappa), with kappa known, mu known, or neither.

    A direction is reported within half a turn of the prior's centre, which is 0 by default, and its interval runs
    on past pi where it must. With neither known, the answers are about mu, `marginal("kappa")` is the other, and
    the prior is `Independent(mu=VonMises(...), kappa=...)`.

    >>> round(VonMisesModel(kappa=4).update([0.1, 0.5, 0.3 + 2 * math.pi]).mean(), 9)
    0.3
    """

    name = "von-mises"
    inputs = (Input("y", REAL, "The angles, in radians."),)
    constants = (
        Constant("kappa", "The concentration, about 1 / variance, if it is known."),
        Constant("mu", "Or the direction in radians, if that is known."),
    )

    def __new__(cls, kappa: float | None = None, mu: float | None = None, prior: Any = None) -> VonMisesModel:
        kind = _KappaKnown if kappa is not None else _NeitherKnown if mu is None else _MuKnown
        return super().__new__(kind if cls is VonMisesModel else cls)

    def __init__(self, kappa: float | None = None, mu: float | None = None, prior: Any = None) -> None:
        if kappa is not None and mu is not None:
            raise UsageError("with both kappa and mu known, nothing is left to learn; give at most one")
        self.kappa: Any = None if kappa is None else float(positive("kappa", kappa))
        self.mu: Any = None if mu is None else float(finite("mu", mu))
        super().__init__(prior)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": Sum(1.0), "cosines": Sum(xp.cos(y)), "sines": Sum(xp.sin(y))}

    def predict(self, dist: Any, conditions: Mapping[str, Any], stats: Stats | None = None) -> Distribution:
        """Parts that lie on different turns are gathered onto one."""
        data = super().predict(dist, conditions, stats)
        if self.mu is not None or isinstance(data, (Circular, Wrapped)):
            return data
        direction = self.estimate(dist)
        return Wrapped(data, direction.median(), direction._landmarks())

    def _aligned(self, dist: VonMises, direction: Real, length: Real) -> VonMises:
        """Under a mixture prior, every part's posterior is put on the same turn: that of the data."""
        if not isinstance(before := self.estimate(self.prior), Mixture):
            return dist
        seen = nearest(direction, before.components[0].median())
        return VonMises.unchecked(mu=where(length > 0, nearest(dist.mu, seen), dist.mu), kappa=dist.kappa)


class _KappaKnown(VonMisesModel):
    family = VonMises
    parameters = ("mu",)
    range = Range(-3 * math.pi, 3 * math.pi)  # room for a whole turn around any usual centre
    default_prior_name = "uniform"

    def default_prior(self) -> VonMises:
        return VonMises(0, 0)

    def _pull(self, stats: Stats) -> VonMises:
        """The likelihood has the shape of this density."""
        direction, length = _resultant(stats)
        return VonMises.unchecked(mu=direction, kappa=self.kappa * length)

    def log_constant(self, stats: Stats) -> Real:
        return stats.n * log_peak(self.kappa) - self.kappa * (stats.n - _resultant(stats)[1])

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        pull = self._pull(stats)
        return -pull.kappa * versine(value - pull.mu)

    def log_kernel_change(self, at: Points, stats: Stats) -> Real:
        return self._pull(stats)._log_change(at)

    def peak(self, stats: Stats) -> Mark:
        return self._pull(stats)._landmarks()[0]

    def peaks(self, stats: Stats) -> list[Mark]:
        centre, width = self.peak(stats)
        return [(centre + turns * math.tau, width) for turns in (0, -1, 1)]

    def conjugate_update(self, prior: VonMises, stats: Stats) -> VonMises:
        pull = self._pull(stats)
        return self._aligned(prior.pulled(pull.mu, pull.kappa), pull.mu, pull.kappa)

    def conjugate_evidence(self, prior: VonMises, stats: Stats) -> Real:
        pull = self._pull(stats)
        return prior.log_mean_pull(pull.mu, pull.kappa)

    def conjugate_worth(self, prior: VonMises) -> Real:
        return prior.kappa * (1 - angle_gap(prior.kappa)) / (self.kappa * (1 - angle_gap(self.kappa)))

    def observation(self, value: Real) -> VonMises:
        return VonMises.unchecked(mu=value, kappa=self.kappa)

    def conjugate_predictive(self, dist: VonMises) -> VonMisesSum:
        return VonMisesSum.unchecked(mu=dist.mu, certainty=dist.kappa, kappa=self.kappa)


class _MuKnown(VonMisesModel, ShapeModel):
    parameters = ("kappa",)

    def terms(self, xp: Math, y: Column) -> Terms:
        half = xp.sin((y - self.mu) / 2.0)
        return {"n": Sum(1.0), "versines": Sum(2.0 * half * half)}

    def peak(self, stats: Stats) -> Mark:
        return _kappa_peak(share(stats.versines, stats.n), stats.n)

    def log_constant(self, stats: Stats) -> Real:
        best = self.peak(stats)[0]
        return stats.n * log_peak(best) - best * stats.versines

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        return stats.n * _gain(value, self.peak(stats)[0], share(stats.versines, stats.n))

    def observation(self, value: Real) -> VonMises:
        return VonMises.unchecked(mu=self.mu, kappa=value)


class _Fit(NamedTuple):
    n: Real
    direction: Real
    length: Real  # of the sum of the unit vectors
    gap: Real  # 1 - length / n
    rounding: Real
    kappa: Real  # the likeliest


class _NeitherKnown(VonMisesModel, PairModel):
    parameters = ("mu", "kappa")
    outer = "kappa"
    ranges = (LINE, HALF_LINE)
    inner_family = VonMises

    def default_prior(self) -> Independent:
        return Independent(mu=VonMises(0, 0), kappa=VAGUE)

    def fit(self, stats: Stats) -> _Fit:
        direction, length = _resultant(stats)
        gap = real(np.maximum(1 - share(length, stats.n), 0.0))
        return _Fit(stats.n, direction, length, gap, 2e-16, _kappa_peak(gap, stats.n)[0])

    def log_constant(self, stats: Stats) -> Real:
        fit = self.fit(stats)
        return fit.n * (log_peak(fit.kappa) - fit.kappa * fit.gap)

    def kernel(self, pair: list[Real], fit: _Fit) -> Real:
        return _kernel(pair[1], pair[0], fit)

    def peak(self, stats: Stats) -> Mark:
        """At the copy of the direction nearest the prior's, so that a whole turn is no conflict between them."""
        fit, before = self.fit(stats), self.estimate(self.prior).mean()
        return nearest(fit.direction, before), divide(1.0, sqrt(fit.kappa * fit.length))

    def inner(self, outer: Real, prior: Independent, fit: _Fit) -> VonMises:
        return _mu_given(outer, prior, fit)

    def marginal(self, name: str, dist: Pair) -> Product:
        if name == "kappa":
            return dist.times(dist.prior.marginal(name), _over_directions, _kappa_peak(dist.fit.gap, dist.fit.n))
        typical = self._typical_direction(dist)
        return dist.times(Uniform(*typical.support), _over_kappas, typical._landmarks()[0])

    def _typical_direction(self, dist: Pair) -> VonMises:
        typical = _mu_given(dist.outer._quantile(0.5, False), dist.prior, dist.fit)
        return self._aligned(typical, dist.fit.direction, dist.fit.length)

    def predictive_of(self, dist: Pair) -> Distribution:
        centre = self._typical_direction(dist).mu
        return Wrapped(dist.averaged(_next_angle, turn(centre)), centre)

    def observation(self, value: tuple[Real, Real]) -> VonMises:
        return VonMises.unchecked(mu=value[0], kappa=value[1])


def _resultant(stats: Stats) -> tuple[Real, Real]:
    return real(np.arctan2(stats.sines, stats.cosines)), real(np.hypot(stats.sines, stats.cosines))


def _kappa_peak(gap: Real, n: Real) -> Mark:
    """Angles that point away from the direction peak at a kappa of 0, and are put just beside it."""
    least = divide(0.1, sqrt(n + 1))
    best = with_gap(angle_gap, np.minimum(gap, 1 - least))
    return best, (1 + best) * sqrt(divide(2.0, n))


def _gain(kappa: Real, best: Real, gap: Real) -> Real:
    """One angle's log likelihood at `kappa`, less that at `best`."""
    return change(log_peak, angle_gap, best, kappa, kappa - best, 1 + best) - (kappa - best) * gap


def _kernel(kappa: Real, mu: Real, fit: _Fit) -> Real:
    return fit.n * _gain(kappa, fit.kappa, fit.gap) - kappa * fit.length * versine(mu - fit.direction)


def _mu_given(kappa: Real, prior: Any, fit: _Fit) -> VonMises:
    return prior.marginal("mu").pulled(fit.direction, kappa * fit.length)


def _over_directions(kappa: Real, prior: Any, fit: _Fit) -> Real:
    return _kernel(kappa, fit.direction, fit) + prior.marginal("mu").log_mean_pull(fit.direction, kappa * fit.length)


def _over_kappas(mu: Real, prior: Independent, fit: _Fit) -> Real:
    """With the direction's own prior, which repeats at every turn and so sets no limits."""
    peak = _kappa_peak(fit.gap + (1 - fit.gap) * versine(mu - fit.direction), fit.n)
    return prior.marginal("mu")._logpdf(mu) + log_section(prior.marginal("kappa"), _kernel, peak, mu, fit)


def _next_angle(kappa: Real, prior: Independent, fit: _Fit) -> VonMisesSum:
    direction = _mu_given(kappa, prior, fit)
    return VonMisesSum.unchecked(mu=direction.mu, certainty=direction.kappa, kappa=kappa)
