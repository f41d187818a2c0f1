"""Models of the shares of some categories, with a Dirichlet prior."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from exactbayes.distributions import Dirichlet, Law
from exactbayes.distributions.joint.dirichlet import shares
from exactbayes.distributions.joint.multinomial import by_category
from exactbayes.errors import DataError
from exactbayes.inference import Constant, Model
from exactbayes.numerics.elementwise import Array, Real, real
from exactbayes.numerics.special import deviance, log_dirichlet_evidence
from exactbayes.statistics import Stats
from exactbayes.statistics.labels import distinct_labels

MOST_SHARES = 10_000_000


class SharesModel(Model[Dirichlet]):
    """The likelihood is the product of share**count. A subclass says how to find the `counts`."""

    family = Dirichlet
    parameters = ("share",)
    is_joint = True
    default_prior_name = "uniform"
    categories: Any  # a tuple, or None until there is data
    constants = (Constant("categories", "The categories, in order.  [default: those in the data]", "labels"),)

    def __init__(self, categories: Iterable[Any] | int | None = None, prior: Any = None) -> None:
        categories = range(categories) if isinstance(categories, (int, np.integer)) else categories
        self.categories = None if categories is None else distinct_labels("categories", categories)
        if self.categories is not None and len(self.categories) < 2:
            raise DataError(
                f"the {self.name} model needs two or more categories, but has {list(self.categories)};"
                " list them all with categories= (--categories)"
            )
        if self.categories is not None and len(self.categories) ** self.family.axes > MOST_SHARES:
            raise DataError(
                f"{len(self.categories):,} categories would give the {self.name} model more than {MOST_SHARES:,}"
                " shares to learn; merge the rare ones, or put numbers into bins"
            )
        super().__init__(prior)

    @property
    def components(self) -> tuple[Any, ...]:  # type: ignore[override]
        return self.categories or ()

    def counts(self, stats: Stats) -> Array:
        """Of the shape of the prior's alpha."""
        raise NotImplementedError

    def default_prior(self) -> Law:
        return self.conjugate_form(Dirichlet.unchecked(alpha=1.0))

    def reference_priors(self) -> dict[str, Law]:
        return {"Jeffreys": self.conjugate_form(Dirichlet.unchecked(alpha=0.5))}

    def conjugate_form(self, prior: Law) -> Law:
        if not isinstance(prior, Dirichlet) or prior.axes > self.family.axes:
            return prior
        if self.categories is None:
            return self.family.unchecked(alpha=prior.alpha)
        return self.family.over(len(self.categories), prior.alpha)

    def estimate(self, dist: Any) -> Any:
        return dist

    def size(self, stats: Stats) -> Real:
        return real(self.counts(stats).sum(axis=-1))

    def log_kernel(self, value: Any, stats: Stats) -> Real:
        counts = self.counts(stats)
        chances = shares("the shares", value, *counts.shape[-self.family.axes :])
        return -deviance(counts, counts.sum(axis=-1, keepdims=True) * chances).sum(axis=-1)

    def conjugate_update(self, prior: Dirichlet, stats: Stats) -> Dirichlet:
        return self.family.unchecked(alpha=prior.alpha + self.counts(stats))

    def conjugate_evidence(self, prior: Dirichlet, stats: Stats) -> Real:
        return log_dirichlet_evidence(by_category(prior.alpha), by_category(self.counts(stats)))

    def conjugate_worth(self, prior: Dirichlet) -> Real:
        return real(prior._alpha.sum(axis=prior._own))
