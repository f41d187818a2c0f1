"""The notes that come with an answer: what a careful statistician would want the reader to know."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions import Discrete, Distribution
from exactbayes.numerics.elementwise import Real, divide, every, quiet, some
from exactbayes.numerics.on_use import special
from exactbayes.statistics.labels import label_text

if TYPE_CHECKING:
    from exactbayes.inference.posterior import Posterior

FALSE_ALARMS = 0.001  # for each note, over all groups together


@quiet
def notes(post: Posterior) -> list[str]:
    doubts = post.model.posterior_cautions(post.dist, post.stats)
    return [note for note in (_improper(post), _conflict(post)) if note] + doubts + of_data(post)


@quiet
def of_data(post: Posterior) -> list[str]:
    """The notes that hold under any prior."""
    return [note for note in [_overdispersion(post)] if note] + post.model.cautions(post.stats)


def which(post: Posterior, marked: Any) -> str:
    """The marked groups, as a phrase that starts with a space; nothing if there are no groups."""
    if post.data.groups is None:
        return ""
    places = np.flatnonzero(np.broadcast_to(marked, len(post)))
    named = ", ".join(map(label_text, post.data.groups[places[:3]].labels))
    return f" for {named}" + f" and {len(places) - 3:,} more" * (len(places) > 3)


def _improper(post: Posterior) -> str | None:
    if every(proper := post.dist.proper):
        return None
    return (
        f"The posterior is still improper{which(post, np.logical_not(proper))}, so it has no mean or interval: there"
        " is too little data, or too little variation in it, for an improper prior. Add data, or use a proper prior."
    )


def _conflict(post: Posterior) -> str | None:
    model = post.model
    if model.components or not some(post.dist.proper):
        return None
    if not every(model.estimate(post.prior).proper):
        return None
    if not some(far := _conflicts(post, -special.ndtri(FALSE_ALARMS / 2 / max(len(post), 1)))):
        return None
    return (
        f"The data{which(post, far)} fall in the far tail of what the prior predicted, so the two conflict. Check"
        " the units and the prior, or make it robust (model.robust(), or --robust) so that the data can overrule it."
    )


def _conflicts(post: Posterior, limit: float) -> Any:
    """Whether prior and data, added in standard scores, lie more than `limit` apart.

    Each is scored where they meet, at the posterior mean. For Normals this is the predictive's own score. A
    prior's score needs both a low density and a small tail area, so that a flat prior conflicts with nothing.
    """
    model, prior, meeting = post.model, post.model.estimate(post.prior), _meeting(post.estimate)
    if model.is_joint:
        centre, width = model.peak(post.stats)
        misfit = np.nan_to_num(np.square(divide(meeting - centre, width)), posinf=0.0)
    elif isinstance(prior, Discrete):
        return -2 * np.max([model.log_kernel(value, post.stats) for value in prior.values], axis=0) > limit**2
    else:
        misfit = -2 * model.log_kernel(meeting, post.stats)
    return misfit + _score(prior, meeting, np.sqrt(np.maximum(limit**2 - misfit, 0.0))) ** 2 > limit**2


def _meeting(dist: Distribution) -> Real:
    """The mean, made a value that the parameter can take: the median where it is infinite."""
    mean = dist._mean()
    centre = dist._patch(mean, np.isinf(mean), lambda part, _: part._quantile(0.5, False), 0.0)
    return np.round(centre) if dist.is_whole else centre


def _score(prior: Distribution, x: Real, matters: Real) -> Real:
    """How many standard deviations out in the prior x lies, exactly only where that may exceed `matters`."""
    height = prior._logpmf if prior.is_whole else prior._logpdf
    by_density = np.sqrt(np.fmax(2 * (height(prior._quantile(0.5, False)) - height(x)), 0.0))

    def by_tail(part: Distribution, x: Real) -> Real:
        return -special.ndtri(np.minimum(*part._bounded_tails(x)))

    return np.minimum(by_density, prior._patch(by_density, by_density > matters, by_tail, x))


def _overdispersion(post: Posterior) -> str | None:
    if post.data.used is not None and post.data.used <= len(post):
        return None
    if (test := post.model.dispersion(post.stats)) is None:
        return None
    statistic, freedom = np.broadcast_arrays(*map(np.atleast_1d, test))
    marked = freedom > 0
    if not _excessive(statistic[marked].sum(), freedom[marked].sum(), FALSE_ALARMS):
        marked &= _excessive(statistic, freedom, FALSE_ALARMS / len(freedom) / 100)  # sparse counts have long tails
    if not marked.any():
        return None
    ratio = statistic[marked].sum() / freedom[marked].sum()
    return (
        f"The rows{which(post, marked)} vary {_rough(ratio)} times as much as the {post.model.name} model allows, so"
        f" the interval is about {_rough(np.sqrt(ratio))} times too narrow. Let each row have its own"
        f" {post.model.parameters[0]} (each row with a hierarchical prior), or fit the rows' own estimates with the"
        " normal model and no sigma."
    )


def _excessive(statistic: Real, freedom: Real, chance: float) -> Any:
    return (statistic > 2 * freedom) & (special.chdtrc(freedom, statistic) < chance)


def _rough(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
