"""Sequences of labels with one step of memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from exactbayes.distributions import Categorical, Dirichlet, DirichletRows
from exactbayes.distributions.joint.dirichlet import shares
from exactbayes.distributions.joint.multinomial import by_category
from exactbayes.inference import routes
from exactbayes.models.families.shares import SharesModel
from exactbayes.numerics.elementwise import Array, Real, real
from exactbayes.numerics.special import log_dirichlet_evidence, log_sequence_peak
from exactbayes.statistics import COUNT, Chain, Column, Input, Math, Stats, Terms, Transitions


class MarkovChainModel(SharesModel):
    """A sequence in which each label depends on the one before: y[t] ~ Categorical(transition[y[t - 1]]).

    The evidence is of the whole sequence, so a Bayes factor against `CategoricalModel` or `BernoulliModel` tests
    independence. A missing value breaks the chain. The values that open it have a uniform Dirichlet of their own.

    >>> post = MarkovChainModel().update(["sun", "sun", "sun", "rain"]).update(["rain", "sun"])
    >>> post.dist, post.predictive().pmf("sun")
    (DirichletRows(alpha=[[2, 2], [2, 3]]), 0.6)
    """

    name = "markov-chain"
    inputs = (Input("y", COUNT, "The labels, in order.", categorical=True, levels="categories", keeps_gaps=True),)
    conditions = (
        Input(
            "after",
            COUNT,
            "The label before.  [default: the last]",
            optional=True,
            categorical=True,
            levels="categories",
        ),
    )
    family = DirichletRows
    parameters = ("transition",)
    has_independent_rows = False
    worth_unit = "transitions"

    @property
    def components(self) -> tuple[Any, ...]:  # type: ignore[override]
        return tuple(f"{one} -> {other}" for one in self.categories or () for other in self.categories)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"chain": Transitions(y, len(self.categories))}

    def counts(self, stats: Stats) -> Array:
        return stats.chain.transitions

    def size(self, stats: Stats) -> Real:
        return real(stats.chain.transitions.sum(axis=(-2, -1)) + stats.chain.starts.sum(axis=-1))

    def log_constant(self, stats: Stats) -> Real:
        starts = by_category(stats.chain.starts)
        opening = log_sequence_peak(starts) + log_dirichlet_evidence([1.0] * len(starts), starts)
        return opening + np.sum(log_sequence_peak(by_category(stats.chain.transitions)), axis=-1)

    def log_kernel(self, value: Any, stats: Stats) -> Real:
        return super().log_kernel(value, stats).sum(axis=-1)

    def conjugate_evidence(self, prior: Dirichlet, stats: Stats) -> Real:
        return super().conjugate_evidence(prior, stats).sum(axis=-1)

    def predict(self, dist: Any, conditions: Mapping[str, Any], stats: Stats | None = None) -> Any:
        return routes.predictive(self, dist, conditions, chain=None if stats is None else stats.chain)

    def observation(self, value: Any, after: Real = None, chain: Chain | None = None) -> Categorical:
        size = np.atleast_1d(value).shape[-1]
        rows = shares("the transitions", value, size, size)
        starts = np.ones(size) if chain is None else chain.starts + 1
        after = after if after is not None else -1.0 if chain is None else chain.last
        before = np.asarray(after)[..., None] == np.arange(size)
        chances = np.where(
            before.any(axis=-1, keepdims=True), np.vecmat(before, rows), starts / starts.sum(axis=-1, keepdims=True)
        )
        return Categorical.unchecked(p=chances, categories=self.categories or tuple(range(size)))

    def conjugate_predictive(self, dist: DirichletRows, after: Real = None, chain: Chain | None = None) -> Categorical:
        return self.observation(dist.mean(), after, chain)
