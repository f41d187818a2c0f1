"""Conclusions, and the strength of sceptical prior that each withstands."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.analysis.comparison import Comparison
from exactbayes.distributions.arguments import number
from exactbayes.distributions.batch import spelled
from exactbayes.errors import ImproperError, UsageError
from exactbayes.inference import Posterior
from exactbayes.inference.summary import subject
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, quiet, real, some, where
from exactbayes.numerics.roots import solve
from exactbayes.statistics.labels import label_text

REACH = 30.0  # the search covers worths within exp(REACH) times the data's own


class Claim:
    """The likeliest answer to a question: one for each group or experiment."""

    statement: str
    expectation: str  # the sceptic's
    lack: str  # of a conclusion, up to the level that is not reached

    @property
    def doubt(self) -> Real:
        """The probability that the claim is false."""
        raise NotImplementedError

    def sceptics_doubt(self, worth: Real) -> Real:
        """The same under a sceptical prior of this worth."""
        raise NotImplementedError

    @property
    def own_worth(self) -> Real:
        """What the data are worth, in the same units."""
        raise NotImplementedError


class Side(Claim):
    """The parameter lies on one side of a threshold."""

    def __init__(self, post: Posterior, threshold: Any) -> None:
        self.post, self.threshold = post, number("the threshold", threshold)
        self.expectation = spelled(self.threshold)
        self.lack = f"on neither side of {self.expectation} does the chance reach"

    @cached_property
    def is_above(self) -> Any:
        return self.post.prob(above=self.threshold) > 0.5

    @property
    def statement(self) -> str:  # type: ignore[override]
        side = "above" if some(self.is_above) else "below"
        return f"the {subject(self.post.model, self.post.reading)} is {side} {self.expectation}"

    @property
    def doubt(self) -> Real:
        return self._doubt(self.post)

    def sceptics_doubt(self, worth: Real) -> Real:
        return self._doubt(self.post.with_prior(self.post.model.prior_at(self.threshold, worth=worth)))

    @property
    def own_worth(self) -> Real:
        return _data_worth(self.post)

    def _doubt(self, post: Posterior) -> Real:
        return where(self.is_above, post.estimate.cdf(self.threshold), 1 - post.prob(below=self.threshold))


class Leader(Claim):
    """The arm that leads is the best. The sceptic expects of every arm their estimates' average, by size."""

    expectation = "no difference between the arms"
    lack = "no arm's chance of being best reaches"

    def __init__(self, result: Comparison, posts: list[Posterior]) -> None:
        self.result, self.posts, self.arms = result, posts, result.arms

    @cached_property
    def leaders(self) -> Array:
        """Each experiment's leading row."""
        order = np.lexsort((-self.result.scores[0], self.arms.experiment))
        return order[np.cumsum(self.arms.counts) - self.arms.counts]

    @property
    def statement(self) -> str:  # type: ignore[override]
        return f"{label_text(self.result.labels[self.arms.arm[self.leaders[0]]])} is best"

    @property
    def doubt(self) -> Real:
        return self._doubt(self.result)

    def sceptics_doubt(self, worth: Real) -> Real:
        mean = self._pooled_mean
        if self.result.post is not None and self.arms.shape:
            mean, worth = mean[self.arms.experiment], worth[self.arms.experiment]
        return self._doubt(self.result.under(self.posts[0].model.prior_at(mean, worth=worth)))

    @property
    def own_worth(self) -> Real:
        return self._total(np.ravel([_data_worth(post) for post in self.posts]))

    @cached_property
    def _pooled_mean(self) -> Real:
        means = self.arms.column(lambda dist: dist.median())
        sizes = np.where(np.isfinite(means), np.maximum(self.arms.sizes, 1e-9), 0.0)  # type: ignore[arg-type]
        pooled = self._total(sizes * np.nan_to_num(means)) / self._total(sizes)
        return where(np.isfinite(pooled), pooled, np.nanmedian(means))

    def _total(self, values: Array) -> Real:
        return real(np.bincount(self.arms.experiment, values).reshape(self.arms.shape))

    def _doubt(self, result: Comparison) -> Real:
        return real(1 - result.scores[0][self.leaders].reshape(self.arms.shape))


@quiet
def overturning_worth(claim: Claim, level: float) -> Real:
    """NaN where the claim falls short of `level` already, or where the model has no sceptical prior for it."""
    holds = claim.doubt <= 1 - level
    if not some(holds):
        return real(holds * math.nan)

    def excess(log_ratio: Array) -> Real:
        doubt = claim.sceptics_doubt(real(unit * np.exp(np.nan_to_num(log_ratio))))
        return np.where(holds, np.log(np.maximum(doubt, 0.0) / (1 - level)), 0.0)

    try:
        unit = claim.own_worth
        unit = where(unit > 0, unit, 1.0)
        log_ratio = solve(excess, 0.0 * holds, -REACH, REACH, tolerance=1e-9)
    except (UsageError, ImproperError):
        return real(holds * math.nan)
    worth = np.select([log_ratio < 1 - REACH, log_ratio > REACH - 1], [0.0, math.nan], unit * np.exp(log_ratio))
    return real(np.where(holds, worth, math.nan))


def _data_worth(post: Posterior) -> Real:
    model = post.model
    alone = post.with_prior(None).dist
    return model.conjugate_worth(alone) if type(alone) is model.family else post.n
