"""Failures before a set number of successes."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions import Beta, BetaNegativeBinomial, Distribution, Law
from exactbayes.distributions.arguments import positive
from exactbayes.distributions.families.draws import failures_before
from exactbayes.inference import Constant
from exactbayes.inference.model import single
from exactbayes.models.families import ChanceModel
from exactbayes.numerics.elementwise import Real
from exactbayes.statistics import COUNT, Column, CostlySum, CountFit, Input, Math, Stats, Sum, Terms


class NegativeBinomialModel(ChanceModel):
    """Failures before a known number of successes, with one unknown chance: y ~ NegativeBinomial(successes, rate).

    >>> NegativeBinomialModel(successes=3).update([4, 9]).dist
    Beta(a=7, b=14)
    """

    name = "negative-binomial"
    inputs = (Input("y", COUNT, "The failures before the last success."),)
    constants = (Constant("successes", "The successes that end each run; it need not be whole.", required=True),)
    worth_unit = "trials"

    def __init__(self, successes: float, prior: Any = None) -> None:
        self.successes = single(positive, "successes", successes)
        super().__init__(prior)

    def reference_priors(self: Any) -> dict[str, Law]:
        """Waiting for successes carries other information than a fixed number of trials."""
        return ChanceModel.reference_priors(self) | {"Jeffreys": Beta.improper(a=0, b=0.5)}

    def terms(self, xp: Math, y: Column) -> Terms:
        return {
            "n": Sum(1.0),
            "successes": Sum(self.successes),
            "failures": Sum(y),
            "fit": CountFit((self.successes, y)),
            "log_orders": CostlySum(xp.log1p(y / self.successes)),  # a run must end in a success
        }

    def size(self, stats: Stats) -> Real:
        return stats.n

    def log_constant(self, stats: Stats) -> Real:
        return stats.fit.log_peak - stats.log_orders

    def observation(self, value: Real) -> Distribution:
        return failures_before(self.successes, value)

    def conjugate_predictive(self, dist: Beta) -> Distribution:
        return BetaNegativeBinomial.unchecked(successes=self.successes, a=dist.a, b=dist.b)
