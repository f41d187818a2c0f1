"""Counts in several categories."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions import Dirichlet, DirichletMultinomial, Multinomial
from exactbayes.models.families.shares import SharesModel
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.statistics import COUNT, Column, CountFit, Input, Math, Stats, Sum, Terms


class MultinomialModel(SharesModel):
    """Rows of counts in several categories, with unknown shares: y ~ Multinomial(total, share).

    Each column of `y` is a category.

    >>> MultinomialModel().update([[3, 0, 1], [2, 2, 0]]).dist
    Dirichlet(alpha=[6, 3, 2])
    """

    name = "multinomial"
    inputs = (Input("y", COUNT, "The counts: a column for each category.", many=True, levels="categories"),)
    conditions = (Input("trials", COUNT, "The total of the new counts.", default=1.0),)

    def terms(self, xp: Math, y: tuple[Column, ...]) -> Terms:
        return {f"count{at}": Sum(column) for at, column in enumerate(y)} | {"fit": CountFit(y)}

    def counts(self, stats: Stats) -> Array:
        return np.stack([getattr(stats, f"count{at}") for at in range(len(self.categories))], axis=-1)

    def log_constant(self, stats: Stats) -> Real:
        return stats.fit.log_peak

    def dispersion(self, stats: Stats) -> tuple[Real, Real]:
        return stats.fit.pearson, (stats.fit.rows - 1) * ((self.counts(stats) > 0).sum(axis=-1) - 1)

    def observation(self, value: Any, trials: Real) -> Multinomial:
        return Multinomial(trials, value)

    def conjugate_predictive(self, dist: Dirichlet, trials: Real) -> DirichletMultinomial:
        return DirichletMultinomial.unchecked(trials=trials, alpha=dist._alpha)
