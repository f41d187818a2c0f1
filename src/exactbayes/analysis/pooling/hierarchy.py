"""The full hierarchy: every prior that the groups might share, weighed by how well it explains them."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.analysis.pooling import hyperparameters
from exactbayes.analysis.pooling.families import population_of
from exactbayes.analysis.pooling.hyperprior import Hyperprior, stated
from exactbayes.analysis.pooling.landscape import Landscape
from exactbayes.analysis.pooling.marginals import Marginals
from exactbayes.analysis.pooling.nodes import Nodes, condensed, nodes_along
from exactbayes.analysis.pooling.population import MeanAndSpread
from exactbayes.analysis.pooling.spreads import Quadrature, finite_moments
from exactbayes.distributions import Average, Distribution, TrimmedAverage
from exactbayes.errors import DataError, ImproperError, UsageError
from exactbayes.inference import Posterior, cautions, summary
from exactbayes.inference.likelihood import Likelihood
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.points import HALF_LINE, Points
from exactbayes.output import Field, Table
from exactbayes.statistics import Groups

MOST_GROUPS = 10_000
NEAR_ZERO = 5.0  # the place below which rows are condensed even for a prior; further out they cost little


def hierarchical(post: Posterior, *, mean: Any = None, spread: Any = None, weak: bool = False) -> Hierarchy:
    """The groups under a shared prior that is itself uncertain, in place of the prior that they had.

    `mean` and `spread` are hyperpriors for the population that the groups come from. Those not given are the
    family's defaults or, with `weak`, its proper ones, which serve where there are too few groups for the defaults.

    >>> from exactbayes import MeasurementModel
    >>> y, se = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]
    >>> schools = hierarchical(MeasurementModel().update(y, se=se, each_row=True))
    >>> round(schools[0].mean(), 7), round(schools.spread.mean(), 7)
    (11.4002609, 6.5754833)
    """
    return Hierarchy(post, mean, spread, weak)


class Hierarchy(Posterior):
    """Groups that inform each other. Its `prior` is the hyperprior, and more data refit the whole."""

    def __init__(self, post: Posterior, mean: Any, spread: Any, weak: bool) -> None:
        population = population_of(post)
        if not isinstance(population, MeanAndSpread):
            raise UsageError(
                f"a hierarchy needs a prior with two parameters, and the {post.model.name} model's"
                f" {post.model.family.__name__} has more; use empirical_bayes (--prior empirical)"
            )
        if len(post) > MOST_GROUPS:
            raise DataError(
                f"there are {len(post):,} groups, and a hierarchy takes up to {MOST_GROUPS:,}. So many pin their prior"
                " down, and empirical_bayes (--prior empirical) gives all but the same answer"
            )
        super().__init__(post.model, post.traced, post.reading)
        self._arguments, self._population = (mean, spread, weak), population
        usual = population.hyperprior(weak)
        self._hyperprior = Hyperprior(
            usual.mean if mean is None else stated("mean", mean, population.range),
            usual.spread if spread is None else stated("spread", spread, HALF_LINE),
        )
        self._landscape = Landscape(population, self._hyperprior)
        self._spread_moments = finite_moments(self._landscape)
        self._moments = 2 if population.range.has_upper else self._spread_moments  # how many a new group has
        self._quadrature = Quadrature(self._landscape, self._moments)

    def _extended(self, post: Posterior) -> Posterior:
        return Hierarchy(post, *self._arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Hierarchy, (self.with_prior(self.model.prior), *self._arguments)

    @property
    def prior(self) -> Hyperprior:
        return self._hyperprior

    @property
    def method(self) -> str:
        return "hierarchical quadrature"

    @cached_property
    def _nodes(self) -> Nodes:
        if not self._population.has_data.all():  # such a group is a new one
            return self._deep_nodes
        return nodes_along(self._quadrature, condensed(self._quadrature, power=2), fine=True)

    @cached_property
    def _deep_nodes(self) -> Nodes:
        """Also the very unlikely priors, which a new group's heavy tails or its surprising data may bring back."""
        deep = Quadrature(self._landscape, self._moments, TrimmedAverage.LIGHTEST)
        return nodes_along(deep, condensed(deep, power=2, below=NEAR_ZERO), fine=True)

    @cached_property
    def dist(self) -> Average:
        priors, weights, unresolved = self._nodes
        moments = np.where(self._population.has_data, 2.0, self._moments)
        groups = Marginals(priors, weights, moments, Likelihood.of(self.model, self._population.pool.stats))
        if unresolved:  # the density is too lumpy for a table
            return Average.unchecked(members=groups.members, weights=weights, moments=moments)
        return groups

    def conditional(self, groups: Any = slice(None), *, sharp: bool = False) -> tuple[Array, Distribution]:
        moments = 0 if self._population.has_data.all() else self._moments
        quadrature = Quadrature(self._landscape, moments, graded=sharp)
        rows = quadrature.rows if sharp else condensed(quadrature, power=1)
        priors, weights, _ = nodes_along(quadrature, rows, fine=False)
        return weights, self.model.conjugate_update(priors[:, None], self._population.pool.stats[groups])

    def new_group(self) -> Average:
        """What the groups say of one more like them: a prior built from history."""
        return TrimmedAverage(self._deep_nodes.priors, self._deep_nodes.weights, self._moments)

    @quiet
    def __getitem__(self, label: Any) -> Posterior:
        """One group's posterior. Its prior is what the other groups say of it."""
        own, (priors, weights, _) = Posterior(self.model, self.data, self.reading)[label], self._nodes
        others = Average.weighed(priors, np.log(weights) - self.model.conjugate_evidence(priors, own.stats))
        return own.with_prior(others if self.model.size(own.stats) else self.new_group())

    @cached_property
    def population_mean(self) -> Distribution:
        """The posterior of the mean of the population that the groups come from."""
        return hyperparameters.mean(self._quadrature)

    @cached_property
    def spread(self) -> Distribution:
        """The posterior of how much that population varies: for a Normal its sd, and about the sd of the log, or of
        the log odds, for a Gamma or a Beta.
        """
        return hyperparameters.spread(self._quadrature, self._spread_moments)

    def hyperparameters(self, level: float = 0.95) -> Table:
        """The population's mean and spread, and a new group, each with its mean, sd and interval."""
        dists = {"population mean": self.population_mean, "spread": self.spread, "new group": self.new_group()}
        columns = zip(*(summary.distribution_fields(dist, level) for dist in dists.values()), strict=True)
        fields = [Field(cells[0].name, np.array([cell.values for cell in cells])) for cells in columns]
        return summary.explained(self, fields, Groups(("of",), (np.array(list(dists), dtype=object),)), level=level)

    def log_evidence(self) -> float:
        """The log probability of all the groups' data together. The hyperprior must be proper."""
        if not all(dist.proper for dist in self.prior):
            raise ImproperError(
                f"the evidence needs a proper hyperprior, and {self.prior.words} is not; give mean= and spread="
            )
        land = self._landscape  # its evidence lacks a constant, which any one prior reveals
        prior = land.prior(Points(land.within, land.anchor, np.zeros(1)), np.full(1, land.widest))
        constant = self.with_prior(self._population.placed(prior)).log_evidence().sum() - land.log_evidence(prior)
        return float(constant[0] + self._quadrature.log_area - sum(dist.log_area for dist in self.prior))

    @cached_property
    def notes(self) -> list[str]:
        mean, spread, weak = self._arguments
        kind = "the given" if mean is not None or spread is not None else "a weak, proper" if weak else "the default"
        notes = [
            f"The groups share a prior, which is integrated over under {kind} hyperprior (a full hierarchy). Its spread"
            f" is {self._population.spread_words}."
        ]
        if (error := self._nodes.unresolved) > 1e-9:
            notes.append(
                "The hyperprior holds the spread at almost zero, so intervals and probabilities are approximate:"
                f" each tail area is right to within {error:.1g}. Means and sds keep their digits."
            )
        return [*notes, *self.data.notes, *cautions.of_data(self)]
