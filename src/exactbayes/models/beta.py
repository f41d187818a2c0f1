"""Fractions between 0 and 1."""

from __future__ import annotations

import math

from exactbayes.distributions import Beta, Distribution, Independent
from exactbayes.distributions.product import Product
from exactbayes.models.families.shape import VAGUE
from exactbayes.models.pairs.base import Mark, Pair, PairModel
from exactbayes.models.pairs.beta import (
    Fit,
    fitted,
    log_kernel,
    mean_given,
    mean_peak,
    over_concentrations,
    over_means,
    tilts,
    total_peak,
    with_mean,
)
from exactbayes.models.pairs.next_fraction import NextFraction
from exactbayes.numerics.elementwise import Real
from exactbayes.numerics.points import HALF_LINE, UNIT
from exactbayes.numerics.special import log_gamma_peak
from exactbayes.statistics import Column, FineSum, Input, Math, Stats, Support, Terms
from exactbayes.statistics.inputs import SMALLEST

FRACTION = Support("above 0 and below 1", lower=SMALLEST, upper=math.nextafter(1, 0))


class BetaModel(PairModel):
    """Fractions between 0 and 1, of unknown mean and concentration: y ~ Beta(a, b).

    The answers are about the mean, a / (a + b); `marginal("concentration")` is a + b. The prior is
    `Independent(mean=..., concentration=...)`. For successes out of trials, use the binomial model.

    >>> round(BetaModel().update([0.2, 0.3, 0.7, 0.8]).mean(), 9)
    0.5
    """

    name = "beta"
    inputs = (Input("y", FRACTION, "The fractions."),)
    parameters = ("mean", "concentration")
    outer = "concentration"
    ranges = (UNIT, HALF_LINE)

    def default_prior(self) -> Independent:
        return Independent(mean=Beta(1, 1), concentration=VAGUE)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": FineSum(1.0), "logs": FineSum(xp.log(y)), "rest_logs": FineSum(xp.log1p(0.0 - y))}

    def fit(self, stats: Stats) -> Fit:
        return fitted(stats)

    def log_constant(self, stats: Stats) -> Real:
        fit = self.fit(stats)
        peaks = log_gamma_peak(fit.a) + log_gamma_peak(fit.b) - log_gamma_peak(fit.a + fit.b)
        first, second = tilts(fit)
        return fit.n * (peaks + fit.a * first + fit.b * second) - stats.logs - stats.rest_logs

    def kernel(self, pair: list[Real], fit: Fit) -> Real:
        return log_kernel(pair[0], pair[1], fit)

    def peak(self, stats: Stats) -> Mark:
        fit = self.fit(stats)
        return mean_peak(fit.a + fit.b, fit)

    def inner(self, outer: Real, prior: Independent, fit: Fit) -> Distribution:
        return mean_given(outer, prior, fit)

    def marginal(self, name: str, dist: Pair) -> Product:
        (mean, concentration), total = dist.prior.parts, dist.fit.a + dist.fit.b
        if name == "mean":
            return dist.times(mean, over_concentrations, mean_peak(total, dist.fit))
        return dist.times(concentration, over_means, total_peak(dist.fit))

    def predictive_of(self, dist: Pair) -> Distribution:
        typical = (dist.fit.a + dist.fit.b,)
        return NextFraction.unchecked(
            given=with_mean, dist=dist.marginal("mean"), conditions=typical, limits=UNIT, near=None, pair=dist
        )

    def observation(self, value: tuple[Real, Real]) -> Beta:
        return with_mean(*value)
