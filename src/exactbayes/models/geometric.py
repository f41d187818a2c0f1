"""Trials until a first success."""

from __future__ import annotations

from exactbayes.distributions import Beta, BetaNegativeBinomial, Shifted
from exactbayes.distributions.families.draws import failures_before
from exactbayes.models.families import ChanceModel
from exactbayes.models.negative_binomial import NegativeBinomialModel
from exactbayes.numerics.elementwise import Real
from exactbayes.numerics.special import log_sequence_peak
from exactbayes.statistics import Column, Input, Math, Stats, Sum, Support, Terms

TRIALS = Support(
    "a whole number of 1 or more (to count failures alone, use the negative binomial model with 1 success)",
    lower=1.0,
    whole=True,
)


class GeometricModel(ChanceModel):
    """Trials up to and including the first success, with one unknown chance: y ~ Geometric(rate).

    >>> GeometricModel().update([1, 4, 2]).dist
    Beta(a=4, b=5)
    """

    name = "geometric"
    inputs = (Input("y", TRIALS, "The trials that each first success took."),)
    worth_unit = "trials"

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"successes": Sum(1.0), "failures": Sum(y - 1.0)}

    reference_priors = NegativeBinomialModel.reference_priors

    def size(self, stats: Stats) -> Real:
        return stats.successes

    def log_constant(self, stats: Stats) -> Real:
        return log_sequence_peak((stats.successes, stats.failures))

    def observation(self, value: Real) -> Shifted:
        return Shifted.unchecked(dist=failures_before(1.0, value), by=1.0)

    def conjugate_predictive(self, dist: Beta) -> Shifted:
        return Shifted.unchecked(dist=BetaNegativeBinomial.unchecked(successes=1.0, a=dist.a, b=dist.b), by=1.0)
