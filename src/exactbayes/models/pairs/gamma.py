"""The Gamma likelihood with neither shape nor rate known. Given the shape, the rate is a Gamma too."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions import BetaPrime, Distribution, Gamma, Independent
from exactbayes.distributions.base import Landmarks
from exactbayes.models.families.shape import VAGUE
from exactbayes.models.pairs.base import Mark, Pair, PairModel
from exactbayes.numerics.elementwise import Real, divide, log, share, sqrt, where
from exactbayes.numerics.points import HALF_LINE
from exactbayes.numerics.shapes import gamma_gap, gamma_peak_change, with_gap
from exactbayes.numerics.special import log_gamma_peak
from exactbayes.statistics import Stats


class _Fit(NamedTuple):
    n: Real
    mean: Real
    gap: Real  # the log of the mean, less the mean of the logs
    rounding: Real
    shape: Real  # the likeliest


class GammaPair(PairModel):
    """A subclass's terms are `n`, `exposure` (the sum of the values) and `logs`."""

    parameters = ("shape", "rate")
    outer = "shape"
    ranges = (HALF_LINE, HALF_LINE)
    inner_family = Gamma

    def default_prior(self) -> Independent:
        return Independent(shape=VAGUE, rate=Gamma.improper(shape=0, rate=0))

    def fit(self, stats: Stats) -> _Fit:
        mean = where(stats.n > 0, share(stats.exposure, stats.n), 1.0)
        gap = np.maximum(log(mean) - share(stats.logs, stats.n), 0.0)
        return _Fit(stats.n, mean, gap, 2e-16 * (1 + abs(log(mean))), with_gap(gamma_gap, gap))

    def log_constant(self, stats: Stats) -> Real:
        fit = self.fit(stats)
        return fit.n * (log_gamma_peak(fit.shape) - fit.shape * fit.gap) - stats.logs

    def kernel(self, pair: list[Real], fit: _Fit) -> Real:
        return _kernel(pair[0], log(pair[1]), fit)

    def peak(self, stats: Stats) -> Mark:
        return _peak(self.fit(stats))

    def inner(self, outer: Real, prior: Independent, fit: _Fit) -> Gamma:
        return _rate_given(outer, prior, fit)

    def marginal(self, name: str, dist: Pair) -> Distribution:
        if name == "rate":
            return dist.averaged(_rate_given, HALF_LINE, _shapes_for_rate)
        return dist.times(dist.prior.marginal(name), _over_rates, _peak(dist.fit))

    def predictive_of(self, dist: Pair) -> Distribution:
        return dist.averaged(_next_value, HALF_LINE)

    def observation(self, value: tuple[Real, Real]) -> Gamma:
        return Gamma.unchecked(shape=value[0], rate=value[1])


def _peak(fit: _Fit) -> Mark:
    return fit.shape, fit.shape * sqrt(divide(2.0, fit.n))


def _profile(shape: Real, fit: _Fit) -> Real:
    """The kernel at the likeliest rate for this shape."""
    return fit.n * (gamma_peak_change(fit.shape, shape) - (shape - fit.shape) * fit.gap)


def _kernel(shape: Real, log_rate: Real, fit: _Fit) -> Real:
    misfit = log_rate + log(fit.mean / shape)
    return _profile(shape, fit) - fit.n * shape * (np.expm1(misfit) - misfit)


def _rate_given(shape: Real, prior: Any, fit: _Fit) -> Gamma:
    before = prior.marginal("rate")
    return Gamma.unchecked(shape=before.shape + fit.n * shape, rate=before.rate + fit.n * fit.mean)


def _over_rates(shape: Real, prior: Independent, fit: _Fit) -> Real:
    """Prior times likelihood over posterior, at any one rate: here the posterior's mean."""
    after = _rate_given(shape, prior, fit)
    rate = after._mean()
    joint = prior.marginal("rate")._logpdf(rate) + _kernel(shape, log(rate), fit)
    return joint + log(rate) - log_gamma_peak(after.shape)


def _shapes_for_rate(rate: Real, prior: Independent, fit: _Fit) -> Landmarks:
    events = rate * _rate_given(0.0, prior, fit).rate
    return [(divide(events + 1, fit.n), divide(sqrt(events + 1), fit.n))]


def _next_value(shape: Real, prior: Independent, fit: _Fit) -> BetaPrime:
    rate = _rate_given(shape, prior, fit)
    return BetaPrime.unchecked(a=shape, b=rate.shape, scale=rate.rate)
