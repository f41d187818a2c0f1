"""Draws without replacement."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from exactbayes.distributions import Beta, BetaBinomial, Discrete, Hypergeometric, Law, Mixture, Shifted
from exactbayes.distributions.arguments import checked, whole
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.families.counts import Counts
from exactbayes.distributions.mixture import Atom
from exactbayes.errors import DataError, UsageError
from exactbayes.inference import Constant, Model, routes
from exactbayes.inference.model import single
from exactbayes.models.binomial import BinomialModel
from exactbayes.numerics.elementwise import Real, real, some, where
from exactbayes.numerics.points import Range
from exactbayes.numerics.special import log_dirichlet_evidence, log_multinomial_peak
from exactbayes.statistics import Stats

MOST_LISTED = 2_000  # the largest population for which any prior can be listed value by value


class HypergeometricModel(Model[Any]):
    """Draws without replacement from one population: successes ~ Hypergeometric(population, total, trials).

    The parameter is the total of successes that the population held at first. Each row draws from what the rows
    before it left, and so does the predictive. A Beta prior stands for the beta-binomial with the same shapes.

    >>> HypergeometricModel(population=100).update(successes=3, trials=10).dist
    Shifted(dist=BetaBinomial(trials=90, a=4, b=8), by=3)
    """

    name = "hypergeometric"
    inputs = BinomialModel.inputs
    conditions = BinomialModel.conditions
    constants = (Constant("population", "The size of the population before any draw.", required=True),)
    family = Counts  # a BetaBinomial, which the data shift
    parameters = ("total",)
    has_independent_rows = False
    default_prior_name = "uniform"
    can_fade = False
    terms = BinomialModel.terms
    size = BinomialModel.size
    log_constant = BinomialModel.log_constant

    def __init__(self, population: int, prior: Any = None) -> None:
        self.population = single(whole, "population", population)
        self.range = Range(0.0, self.population)
        super().__init__(prior)

    def default_prior(self) -> BetaBinomial:
        return BetaBinomial(self.population, 1, 1)

    def conjugate_form(self, prior: Any) -> Law:
        if isinstance(prior, Beta):
            return BetaBinomial.unchecked(trials=self.population, a=prior.a, b=prior.b)
        if isinstance(prior, Mixture) or (isinstance(prior, BetaBinomial) and np.all(prior.trials == self.population)):
            return prior
        if isinstance(prior, Atom):
            whole("a value of the total", prior.value)
            return prior
        if getattr(prior, "is_whole", False) and not prior.batch_shape and self.population <= MOST_LISTED:
            totals = np.arange(self.population + 1)
            return Discrete(dict(zip(totals.tolist(), prior.pmf(totals).tolist(), strict=True)))
        raise UsageError(
            f"the prior of the total is a BetaBinomial({spelled(self.population)}, a, b), a Discrete or a mixture, or"
            f" in a population of up to {MOST_LISTED:,} any distribution of whole numbers, not {prior!r}"
        )

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        drawn = Hypergeometric.unchecked(population=self.population, successes=value, trials=self._drawn(stats))
        is_possible = (value >= stats.successes) & (self.population - value >= stats.failures) & (value % 1 == 0)
        kernel = drawn._log_mass(stats.successes) - log_multinomial_peak((stats.successes, stats.failures))
        return where(is_possible, kernel, -math.inf)

    def conjugate_update(self, prior: BetaBinomial, stats: Stats) -> Shifted:
        left = self.population - self._drawn(stats)
        unseen = BetaBinomial.unchecked(trials=left, a=prior.a + stats.successes, b=prior.b + stats.failures)
        return Shifted.unchecked(dist=unseen, by=stats.successes)

    def conjugate_evidence(self, prior: BetaBinomial, stats: Stats) -> Real:
        return log_dirichlet_evidence((prior.a, prior.b), (stats.successes, stats.failures))

    def conjugate_worth(self, prior: Counts) -> Real:
        return _unseen(prior).a + _unseen(prior).b

    def predict(self, dist: Any, conditions: Mapping[str, Any], stats: Stats | None = None) -> Any:
        seen = {} if stats is None else {"found": stats.successes, "drawn": self._drawn(stats)}
        return routes.predictive(self, dist, conditions, **seen)

    def observation(self, value: Real, trials: Real, found: Real = 0.0, drawn: Real = 0.0) -> Hypergeometric:
        left = self._left(drawn, trials)
        unseen = real(np.clip(value - found, 0.0, left))  # a total that the data ruled out has no weight
        return Hypergeometric.unchecked(population=left, successes=unseen, trials=trials)

    def conjugate_predictive(self, dist: Any, trials: Real, found: Real = 0.0, drawn: Real = 0.0) -> BetaBinomial:
        self._left(drawn, trials)
        return BetaBinomial.unchecked(trials=trials, a=_unseen(dist).a, b=_unseen(dist).b)

    def _left(self, drawn: Real, trials: Real) -> Real:
        left = self.population - drawn
        checked("trials", trials, f"at most the {np.min(left):,.0f} that are left to draw", lambda x: x <= left)
        return left

    def _drawn(self, stats: Stats) -> Real:
        drawn = stats.successes + stats.failures
        if some(drawn > self.population):
            raise DataError(
                f"the rows draw {np.max(drawn):,.0f} in all, from a population of {self.population:,.0f}. If each draw"
                " was put back, use the binomial model; if there are several populations, give each its own group"
            )
        if some(stats.successes % 1 + stats.failures % 1 > 0):
            raise DataError("the hypergeometric model counts whole members of a population, so weights must be whole")
        return drawn


def _unseen(dist: Any) -> Any:
    """The beta-binomial of the successes that are yet to be drawn."""
    return dist.dist if isinstance(dist, Shifted) else dist
