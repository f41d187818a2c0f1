"""Labels from a fixed set."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions import Categorical, Dirichlet, DirichletMultinomial, Multinomial
from exactbayes.distributions.joint.multinomial import by_category
from exactbayes.models.families.shares import SharesModel
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.special import log_sequence_peak
from exactbayes.statistics import COUNT, Column, Input, Math, Occurrences, Stats, Terms


class CategoricalModel(SharesModel):
    """Labels that each fall in one of several categories, with unknown shares: y ~ Categorical(share).

    `categories` keep their order. Without them, they are those of the first data: as an ordered type declares them,
    or else sorted.

    >>> post = CategoricalModel(categories=["sun", "rain", "snow"]).update(["sun", "rain", "sun"])
    >>> post.dist, post.predictive().pmf("sun")
    (Dirichlet(alpha=[3, 2, 1]), 0.5)
    """

    name = "categorical"
    inputs = (Input("y", COUNT, "The labels.", categorical=True, levels="categories"),)
    conditions = (Input("trials", COUNT, "Count this many new labels, not name one.", optional=True),)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"counts": Occurrences(y, len(self.categories))}

    def counts(self, stats: Stats) -> Array:
        return stats.counts

    def log_constant(self, stats: Stats) -> Real:
        return log_sequence_peak(by_category(stats.counts))

    def observation(self, value: Any, trials: Real = None) -> Categorical | Multinomial:
        return Categorical(value, self.categories) if trials is None else Multinomial(trials, value)

    def conjugate_predictive(self, dist: Dirichlet, trials: Real = None) -> Categorical | DirichletMultinomial:
        if trials is None:
            return Categorical.unchecked(
                p=dist.mean(), categories=self.categories or tuple(range(dist.alpha.shape[-1]))
            )
        return DirichletMultinomial.unchecked(trials=trials, alpha=dist._alpha)
