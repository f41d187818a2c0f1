"""Rank groups by estimates that have been shrunk towards each other, so that small samples do not come out on top."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from exactbayes.analysis.pooling.empirical import EmpiricalBayes, empirical_bayes
from exactbayes.analysis.pooling.families import FAMILIES, population_of
from exactbayes.analysis.pooling.hierarchy import Hierarchy, hierarchical
from exactbayes.analysis.pooling.population import MeanAndSpread
from exactbayes.analysis.pooling.ranks import expected_ranks
from exactbayes.distributions import Distribution
from exactbayes.distributions.arguments import checked, direction, number, positive
from exactbayes.errors import ImproperError, UsageError
from exactbayes.inference import Posterior, summary
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, quiet, where
from exactbayes.output import Field, Result, Table

FEW_GROUPS = 100  # up to this many are ranked under the hierarchy


def rank(post: Posterior, *, prior: Any = None, best: str = "max") -> Ranking:
    """Rank the groups of a posterior under a prior that is learned from them.

    Up to 100 groups get the full hierarchy and more get empirical Bayes, unless the posterior is one of those already.
    `prior` may insist on "hierarchical" or "empirical", or give a prior. `best="min"` puts the lowest first.

    >>> from exactbayes import BinomialModel
    >>> post = BinomialModel().update(successes=[1, 80, 9, 48], trials=[1, 100, 80, 90], by=list("ABCD"))
    >>> rank(post).summary()["group"].tolist()
    ['B', 'A', 'D', 'C']
    """
    direction(best)
    if isinstance(prior, str) and prior in LEARNERS:
        return Ranking(LEARNERS[prior](post), best)
    if prior is not None and isinstance(post, Posterior):
        return Ranking(post.with_prior(prior), best)
    if isinstance(post, (Hierarchy, EmpiricalBayes)):
        return Ranking(post, best)
    is_plane = isinstance(post, Posterior) and issubclass(FAMILIES.get(post.model.family, object), MeanAndSpread)
    pooled = LEARNERS["hierarchical" if is_plane and len(post) <= FEW_GROUPS else "empirical"](post)
    if post.prior == post.model.default_prior():
        return Ranking(pooled, best)
    return Ranking(pooled, best, f"The model's own prior, {post.prior!r}, was set aside; rank(..., prior=) keeps one.")


def _proper_hierarchy(post: Posterior) -> Hierarchy:
    try:
        return hierarchical(post)
    except ImproperError:
        return hierarchical(post, weak=True)


LEARNERS = {"empirical": empirical_bayes, "hierarchical": _proper_hierarchy}


class Ranking(Result):
    """Arrays are in the order of `post.groups`. With categories they have a last axis, and each is ranked apart."""

    def __init__(self, post: Posterior, best: str, *notes: str) -> None:
        self._population = population_of(post)
        if not isinstance(post, Hierarchy) and (
            not isinstance(post.prior, post.model.family) or post.prior.batch_shape
        ):
            raise UsageError(
                f"rank learns its prior, or takes one {post.model.family.__name__}; under {post.prior!r}, use compare"
            )
        if not np.all(post.dist.proper):
            raise ImproperError("some group's posterior is improper, and has no rank; let rank learn the prior")
        self.post, self.best, self._notes = post, best, notes

    @property
    def groups(self) -> list[Any] | None:
        return self.post.groups

    @cached_property
    @quiet
    def raw(self) -> Array:
        """Each group's estimate from its own data alone: NaN where it has none."""
        population = self._population
        return where(population.has_data, population.centre(population.alone), math.nan)

    @cached_property
    def shrunk(self) -> Array:
        """Each group's posterior mean."""
        return self.post.mean()

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        return self.post.interval(level)

    @property
    def centre(self) -> Real:
        """What the estimates are shrunk towards: the prior's mean or, in a hierarchy, its posterior median."""
        if isinstance(self.post, Hierarchy):
            return self.post.population_mean.median()
        return self._population.centre(self.post.prior)

    @cached_property
    def prior_weight(self) -> Array:
        """The share of each estimate that comes from the prior, and not from the group's own data."""
        worth = self._population.worth
        if not isinstance(self.post, Hierarchy):
            return worth(self.post.prior) / worth(self.post.dist) + np.zeros_like(self.raw)
        (priors, weights, _), (first, places) = self.post._nodes, self._population.alike
        return (worth(priors) / (worth(priors) + worth(self._population.alone)[first, None]) @ weights)[places]

    @cached_property
    def expected_rank(self) -> Array:
        """The posterior mean of each group's true rank, where the best has rank 1."""
        post, (first, places) = self.post, self._population.alike
        repeats = np.bincount(places)
        if isinstance(post, Hierarchy):
            weights, given = post.conditional(first)
            ranks = weights @ expected_ranks(given, repeats, weights)
        elif size := len(post.model.components):
            contests = post.estimate.entries[first[None], np.arange(size)[:, None]]  # type: ignore[attr-defined]
            ranks = expected_ranks(contests, repeats, np.ones(size)).T
        else:
            ranks = expected_ranks(post.estimate[first[None]], repeats, np.ones(1))[0]
        return (ranks if self.best == "max" else len(self.post) + 1 - ranks)[places]

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *self.post.notes]

    def summary(
        self,
        level: float = 0.95,
        *,
        above: float | None = None,
        below: float | None = None,
        top: int | None = None,
        per: float = 1.0,
    ) -> Table:
        """A row for each group, in order of expected rank, or for the `top` few.

        `per=100_000` gives rates for each 100,000, and `above` and `below` are then in those units too.
        """
        post, components, per = self.post, self.post.model.components, positive("per", per)
        if top is not None:
            top = int(checked("top", top, "a whole number of 1 or more", lambda x: x >= 1 and x % 1 == 0))
        ranks = self.expected_rank.reshape(len(post), -1)
        order = np.argsort(ranks, axis=0, kind="stable")[:top].T
        rows, columns = order.ravel(), np.repeat(np.arange(len(order)), order.shape[1])
        at = (rows, columns) if components else rows
        fields = [
            Field("rank", np.tile(np.arange(1, order.shape[1] + 1), len(order)), "count"),
            Field("n", np.broadcast_to(post.n, len(post))[rows], "count"),
            Field("raw", self.raw[at] * per),
            *self._estimates(rows, columns, level, above, below, per),
            Field("prior_weight", self.prior_weight[at], "share", "prior weight"),
            Field("expected_rank", self.expected_rank[at], "rank", "expected rank"),
        ]
        groups = post.data.groups
        if components:
            groups = summary.crossed(groups, post.model.parameters[0], components)[rows * len(components) + columns]
        else:
            groups = groups and groups[rows]
        table = summary.explained(post, fields, groups, notes=self._notes, level=level, per=per, best=self.best)
        scope = f"the first {top} of " * (order.shape[1] < len(post)) + f"{len(post):,} groups by expected rank"
        words = f"{scope}, {'highest' if self.best == 'max' else 'lowest'} first" + f"; per {per:,.12g}" * (per != 1)
        return replace(table, heading=[*table.heading, ("Ranked", words)])

    def _estimates(
        self, rows: Array, columns: Array, level: float, above: float | None, below: float | None, per: float
    ) -> list[Field]:
        """The usual columns of a posterior, worked out once for the shown groups that have the same data."""
        first, places = self._population.alike
        shown, spread = np.unique(places[rows], return_inverse=True)
        dist: Distribution = self.post.estimate[first[shown]]
        low, high = (x if x is None else number(name, x) / per for name, x in (("above", above), ("below", below)))
        at = (spread, columns) if self.post.model.components else spread
        fields = []
        for field in summary.distribution_fields(dist, level, low, high):
            if field.name == "prob":
                fields.append(field._replace(values=field.values[at], header=summary.event_text(above, below)))
            else:
                fields.append(field._replace(values=field.values[at] * per))
        return fields
