"""Counts of events."""

from __future__ import annotations

from exactbayes.distributions import Gamma, NegativeBinomial, Poisson
from exactbayes.models.families import RateModel
from exactbayes.numerics.elementwise import Real
from exactbayes.statistics import COUNT, NON_NEGATIVE, POSITIVE, Column, CountFit, Input, Math, Stats, Sum, Terms


class PoissonModel(RateModel):
    """Events that arrive at one unknown rate: y ~ Poisson(rate * exposure).

    >>> PoissonModel().update([3, 0, 2], exposure=[1, 0.5, 2]).dist
    Gamma(shape=5.5, rate=3.5)
    """

    name = "poisson"
    inputs = (
        Input("y", COUNT, "The number of events.", needs="exposure"),
        Input("exposure", NON_NEGATIVE, "The time or population in which they were counted.", default=1.0),
    )
    conditions = (Input("exposure", POSITIVE, "The new time or population.", default=1.0),)
    default_prior_name = "Jeffreys"
    worth_unit = "units of exposure"

    def default_prior(self) -> Gamma:
        return Gamma.improper(shape=0.5, rate=0)

    def terms(self, xp: Math, y: Column, exposure: Column) -> Terms:
        return {"n": Sum(1.0), "events": Sum(y), "exposure": Sum(exposure), "fit": CountFit((y,), exposure)}

    def amount(self, stats: Stats) -> Real:
        return stats.exposure

    def log_constant(self, stats: Stats) -> Real:
        return stats.fit.log_peak

    def dispersion(self, stats: Stats) -> tuple[Real, Real]:
        return stats.fit.pearson, stats.fit.rows - 1

    def conjugate_worth(self, prior: Gamma) -> Real:
        return prior.rate

    def observation(self, value: Real, exposure: Real) -> Poisson:
        return Poisson.unchecked(mu=value * exposure)

    def conjugate_predictive(self, dist: Gamma, exposure: Real) -> NegativeBinomial:
        return NegativeBinomial.unchecked(shape=dist.shape, rate=dist.rate / exposure)
