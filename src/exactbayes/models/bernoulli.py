"""Yes-or-no outcomes, a row each."""

from __future__ import annotations

from exactbayes.distributions import Beta, BetaBinomial, Binomial
from exactbayes.models.families import ChanceModel
from exactbayes.numerics.elementwise import Real
from exactbayes.numerics.special import log_sequence_peak
from exactbayes.statistics import COUNT, OUTCOME, Column, Input, Math, Stats, Sum, Terms


class BernoulliModel(ChanceModel):
    """Outcomes that are 0 or 1, with one unknown chance: y ~ Bernoulli(rate).

    >>> BernoulliModel().update([1, 1, 0, 1, 1, 1, 0, 1, 0, 1]).dist
    Beta(a=8, b=4)
    """

    name = "bernoulli"
    inputs = (Input("y", OUTCOME, "The outcomes: 0 or 1, true or false, yes or no."),)
    conditions = (Input("trials", COUNT, "The number of new trials.", default=1.0),)

    def terms(self, xp: Math, y: Column, trials: Column = 1.0) -> Terms:
        return {"successes": Sum(y), "failures": Sum(trials - y)}

    def log_constant(self, stats: Stats) -> Real:
        return log_sequence_peak((stats.successes, stats.failures))

    def observation(self, value: Real, trials: Real) -> Binomial:
        return Binomial.unchecked(trials=trials, p=value)

    def conjugate_predictive(self, dist: Beta, trials: Real) -> BetaBinomial:
        return BetaBinomial.unchecked(trials=trials, a=dist.a, b=dist.b)
