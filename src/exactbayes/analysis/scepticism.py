"""Conclusions, and the strength of sceptical prior that each withstands."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactbayes.analysis.comparison import Comparison
from exactbayes.analysis.comparison.arms import Arms
from exactbayes.distributions.arguments import number
from exactbayes.distributions.batch import spelled
from exactbayes.errors import AccuracyError, ImproperError, UsageError
from exactbayes.inference import Posterior
from exactbayes.inference.summary import subject
from exactbayes.numerics.elementwise import Array, Real, quiet, real, some, where
from exactbayes.numerics.roots import solve
from exactbayes.statistics.labels import label_text

REACH = 30.0  # the search covers worths within exp(REACH) times the data's own


class Claim(NamedTuple):
    """The likeliest answer to a question: one for each group or experiment."""

    statement: str
    expectation: str  # the sceptic's
    lack: str  # of a conclusion, up to the level that is not reached
    doubt: Real  # the probability that the claim is false
    sceptics_doubt: Callable[[Real], Real]  # the same under a sceptical prior of a given worth
    own_worth: Callable[[], Real]  # of the data, in the same units


def side_claim(post: Posterior, threshold: Any) -> Claim:
    """The parameter lies on one side of a threshold, which the sceptic expects it to equal."""
    threshold = number("the threshold", threshold)
    is_above, expectation = post.prob(above=threshold) > 0.5, spelled(threshold)

    def doubt(belief: Posterior) -> Real:
        return where(is_above, belief.estimate.cdf(threshold), 1 - belief.prob(below=threshold))

    return Claim(
        f"the {subject(post.model, post.reading)} is {'above' if some(is_above) else 'below'} {expectation}",
        expectation,
        f"on neither side of {expectation} does the chance reach",
        doubt(post),
        lambda worth: doubt(post.with_prior(post.model.prior_at(threshold, worth=worth))),
        lambda: _data_worth(post),
    )


def leader_claim(result: Comparison, posts: list[Posterior]) -> Claim:
    """The arm that leads is the best. The sceptic expects of every arm their estimates' average, by amount."""
    arms, pooled = result.arms, _pooled_estimate(result.arms)
    leaders = np.lexsort((-result.scores[0], arms.experiment))[np.cumsum(arms.counts) - arms.counts]

    def doubt(belief: Comparison) -> Real:
        return real(1 - belief.scores[0][leaders].reshape(arms.shape))

    def sceptics_doubt(worth: Real) -> Real:
        mean = pooled
        if result.post is not None and arms.shape:  # one posterior holds every experiment's arms
            mean, worth = mean[arms.experiment], worth[arms.experiment]
        return doubt(result.under(posts[0].model.prior_at(mean, worth=worth)))

    return Claim(
        f"{label_text(result.labels[arms.arm[leaders[0]]])} is best",
        "no difference between the arms",
        "no arm's chance of being best reaches",
        doubt(result),
        sceptics_doubt,
        lambda: _by_experiment(arms, np.ravel([_data_worth(post) for post in posts])),
    )


@quiet
def _pooled_estimate(arms: Arms) -> Real:
    medians = arms.column(lambda dist: dist.median())
    sizes = np.where(np.isfinite(medians), np.maximum(arms.amounts, 1e-9), 0.0)
    pooled = _by_experiment(arms, sizes * np.nan_to_num(medians)) / _by_experiment(arms, sizes)
    return where(np.isfinite(pooled), pooled, np.nanmedian(medians))


def _by_experiment(arms: Arms, values: Array) -> Real:
    return real(np.bincount(arms.experiment, values).reshape(arms.shape))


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
        unit = claim.own_worth()
        unit = where(unit > 0, unit, 1.0)
        log_ratio = solve(excess, 0.0 * holds, -REACH, REACH, tolerance=1e-9)
    except (UsageError, ImproperError, AccuracyError):
        return real(holds * math.nan)
    worth = np.select([log_ratio < 1 - REACH, log_ratio > REACH - 1], [0.0, math.nan], unit * np.exp(log_ratio))
    return real(np.where(holds, worth, math.nan))


def _data_worth(post: Posterior) -> Real:
    model = post.model
    alone = post.with_prior(None).dist
    return model.conjugate_worth(alone) if type(alone) is model.family else post.n
