"""Successes out of trials."""

from __future__ import annotations

from exactbayes.models.bernoulli import BernoulliModel
from exactbayes.models.families import ChanceModel
from exactbayes.numerics.elementwise import Real
from exactbayes.statistics import COUNT, Column, CountFit, Input, Math, Stats, Sum, Terms


class BinomialModel(ChanceModel):
    """Successes counted in trials, with one unknown chance: successes ~ Binomial(trials, rate).

    >>> BinomialModel().update(successes=7, trials=10).prob(above=0.5)
    0.88671875
    """

    name = "binomial"
    inputs = (
        Input("successes", COUNT, "The number of successes.", at_most="trials"),
        Input("trials", COUNT, "The number of trials."),
    )
    conditions = BernoulliModel.conditions
    observation = BernoulliModel.observation
    conjugate_predictive = BernoulliModel.conjugate_predictive

    def terms(self, xp: Math, successes: Column, trials: Column) -> Terms:
        failures = trials - successes
        return {"successes": Sum(successes), "failures": Sum(failures), "fit": CountFit((successes, failures))}

    def log_constant(self, stats: Stats) -> Real:
        return stats.fit.log_peak

    def dispersion(self, stats: Stats) -> tuple[Real, Real]:
        return stats.fit.pearson, stats.fit.rows - 1
