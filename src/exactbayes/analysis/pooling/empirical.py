"""Empirical Bayes: the one prior that makes the groups' data most probable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.analysis.pooling.families import population_of
from exactbayes.analysis.pooling.population import SAMPLE, Population
from exactbayes.inference import Posterior, cautions
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.optimum import NoSummit, Surface, summit

FLAT = 1e-4  # the curvature of evidence that leaves a coordinate in doubt by 100
TOO_FEW = 20  # groups, below which the fit's own uncertainty matters


def empirical_bayes(post: Posterior) -> EmpiricalBayes:
    """The groups under the prior that fits them best, in place of the prior that they had.

    Small groups are pulled towards the rest, and a group with no data gets the prior itself.

    >>> from exactbayes import BinomialModel
    >>> post = BinomialModel().update(successes=[1, 30, 9, 48], trials=[1, 100, 80, 90], each_row=True)
    >>> empirical_bayes(post).mean().round(3)
    array([0.429, 0.303, 0.131, 0.52 ])
    """
    population = population_of(post)
    prior, weak = best_prior(population)
    return EmpiricalBayes(post, prior, population.weak_words if weak else None)


class EmpiricalBayes(Posterior):
    """A posterior whose `prior` was fitted to its own groups. Further data leave that prior as it is."""

    def __init__(self, post: Posterior, prior: Any, weak_hyperprior: str | None) -> None:
        super().__init__(post.model.replace(prior=prior), post.traced, post.reading)
        self.weak_hyperprior = weak_hyperprior  # in words, if one was needed

    @property
    def method(self) -> str:
        return "empirical Bayes"

    @cached_property
    def notes(self) -> list[str]:
        groups = int(np.count_nonzero(self.model.size(self.stats)))
        how = f"The prior was fitted to {groups:,} group{'s' * (groups != 1)} with data by empirical Bayes"
        if self.weak_hyperprior is None:
            how += ": it is the one that makes their data most probable."
        else:
            how += (
                ". No finite prior makes their data most probable, as when groups differ by no more than chance, so"
                f" the fit used a weak hyperprior: {self.weak_hyperprior}."
            )
        if groups < TOO_FEW:
            how += " With so few groups the prior is itself in doubt, so the intervals are somewhat too narrow."
        return [how, *self.data.notes, *cautions.of_data(self)]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.with_prior(None), self.prior, self.weak_hyperprior)


@quiet
def best_prior(population: Population) -> tuple[Any, bool]:
    """The prior, and whether it took the weak hyperprior to find one."""
    size, starts = len(population.pool.repeats), population.starts()
    if shortcut := population.shortcut(1e-12 * size):
        whole = tempered = rough = shortcut
        terms = size
    else:
        pool = population.tempered(population.distinct)
        whole, tempered = population.distinct.log_evidence, pool.log_evidence
        rough, terms = (pool.sample(SAMPLE).log_evidence, SAMPLE) if len(pool.repeats) > SAMPLE else (tempered, size)

    def surface(log_evidence: Callable[[Any], Array], weak: bool) -> Surface:
        return lambda at: log_evidence(population.prior_at(at)) + (population.log_weak(at) if weak else 0.0)

    guess = summit(surface(rough, True), starts[np.nanargmax(surface(rough, True)(starts))], terms)
    try:
        best = summit(surface(whole, False), guess, size, least_curvature=FLAT)
        weak = not np.diff(surface(whole, False)(np.array([starts[0], best]))) > 0
    except NoSummit:
        weak = True
    if weak:
        best = summit(surface(tempered, True), guess, size)
    return population.placed(population.prior_at(best[None])[0]), weak
