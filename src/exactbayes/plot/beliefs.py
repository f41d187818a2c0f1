"""Pictures of distributions, of posteriors, and of how beliefs move as data arrives."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from exactbayes.distributions import Distribution, Law, as_law
from exactbayes.distributions.product import Product
from exactbayes.errors import ImproperError, UsageError
from exactbayes.inference import Model, Posterior
from exactbayes.inference.likelihood import Likelihood
from exactbayes.inference.summary import distribution_fields
from exactbayes.numerics.points import UNIT
from exactbayes.output import Table
from exactbayes.output.fields import count, level_text
from exactbayes.plot import curves, rows
from exactbayes.plot.canvas import BLUE, COLOURS, GREY, ORANGE, canvas, dot, legend, padded, require, scale
from exactbayes.plot.curves import MOST_CURVES, Curve, cover, span, widened
from exactbayes.plot.quantities import Quantity, entries, observation, parameter, reach
from exactbayes.statistics import Groups
from exactbayes.statistics.labels import label_text

DASHED, DOTTED = (0, (5, 2.5)), (0, (1, 1.5))


def distributions(dists: Any, *, label: str = "", ax: Axes | None = None) -> Axes:
    """Any distributions side by side: one, a list, or a mapping from names. Posteriors and SciPy's will do too."""
    listed = dists if isinstance(dists, (Mapping, list, tuple)) else [dists]
    named = listed.items() if isinstance(listed, Mapping) else ((None, one) for one in listed)
    members = [member for name, one in named for member in _members(name, one)]
    if not 0 < len(members) <= 4 * MOST_CURVES:
        raise UsageError(f"give from 1 to {4 * MOST_CURVES} distributions; a forest plot holds more")
    within = reach(*(dist for _, dist in members))
    return side_by_side(ax, members, Quantity(label, within == UNIT, within))


def posterior(
    post: Posterior,
    level: float = 0.95,
    *,
    above: float | None = None,
    below: float | None = None,
    hdi: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The prior, the likelihood and the posterior, zoomed to where the mass is, with the interval shaded.

    A few groups stand side by side. Many groups, and a parameter that is a vector, make a forest plot.
    """
    require(post, Posterior, "a posterior")
    thresholds = [x for x in (above, below) if x is not None]
    if not np.any(post.dist.proper):
        raise ImproperError("the posterior is improper, so there is nothing to draw; add data, or use a proper prior")
    if is_crowded(post):
        return rows.of_table(post.summary(level, hdi=hdi), parameter(post), ax, thresholds)
    if post.estimate.batch_shape:
        named = [(name, dist) for name, dist in _members(None, post) if dist.proper]
        return side_by_side(ax, named, parameter(post), level, thresholds)
    return _update(canvas(ax), post, post.hdi(level) if hdi else post.interval(level), level, thresholds)


def batches(posts: Sequence[Posterior], *, ax: Axes | None = None) -> Axes:
    """The posterior after each batch, from pale to dark, starting from the prior."""
    posts = _series(posts)
    shades = colormaps["Blues"](np.linspace(1.0, 0.4, len(posts))[::-1])
    shown = [Curve(f"after {count(x.n)}", x.estimate, shade) for x, shade in zip(posts, shades, strict=True)]
    window = widened(cover(post.estimate for post in posts[len(posts) // 2 :]), span(shown[0].dist), 4)
    ax, prior = canvas(ax), _prior_curves(posts[0])
    found = curves.draw(ax, [*prior, *shown], parameter(posts[-1]), window)
    listed = np.unique(np.linspace(0, len(found) - 1, min(len(found), 8)).round().astype(int))
    return legend(ax, [found[place] for place in listed])


def convergence(posts: Sequence[Posterior], priors: Any, level: float = 0.95, *, ax: Axes | None = None) -> Axes:
    """How several priors come to agree: the median and interval under each, as the data grows.

    `posts` are posteriors after more and more data, and `priors` a list or a mapping from names.
    """
    posts, ax, found, ends = _series(posts), canvas(ax), [], []
    sizes = np.array([post.n for post in posts], dtype=float)
    named = priors.items() if isinstance(priors, Mapping) else ((str(prior), prior) for prior in priors)
    for (name, prior), colour in zip(named, cycle(COLOURS)):
        others = (post.with_prior(prior) for post in posts)
        middle, lower, upper = np.transpose([(other.median(), *other.interval(level)) for other in others])
        ax.fill_between(sizes, lower, upper, color=colour, alpha=0.14, linewidth=0)
        found.append((ax.plot(sizes, middle, color=colour, linewidth=1.8)[0], name))
        ends += [lower, upper]
    if not found:
        raise UsageError("give at least one prior")
    if sizes.max() > 30 * max(sizes.min(), 1):
        ax.set_xscale("log" if sizes.min() > 0 else "symlog")
    ax.xaxis.set_major_formatter(lambda n, _: count(n))
    ax.set(xlabel="observations", ylim=padded(ends), xmargin=0)
    scale(ax.yaxis, *parameter(posts[-1])[:2])
    return legend(ax, found)


def predictive(
    source: Posterior | Model[Any], data: Any = None, level: float = 0.95, *, ax: Axes | None = None, **conditions: Any
) -> Axes:
    """The distribution of new data, from a posterior or a model's prior, against the values in `data` if given.

    `conditions` are those of `predictive`, such as `trials`.
    """
    require(source, (Posterior, Model), "what a posterior or a model predicts")
    law, quantity = source.predictive(**conditions), observation(source, conditions)
    dist = entries(law)
    if dist.batch_shape and data is not None:
        raise UsageError("data is drawn against one prediction; choose a group, or one set of conditions")
    if dist.batch_shape:
        if isinstance(source, Posterior):
            return rows.of_table(source.forecast(level, **conditions), quantity, ax)
        numbers = Groups(("entry",), (np.arange(np.prod(dist.batch_shape)),))
        return rows.of_table(Table(distribution_fields(dist, level), numbers, about={"level": level}), quantity, ax)
    ax, values = canvas(ax), _finite_values(data)
    window = span(dist) if values is None else widened(span(dist), (values.min(), values.max()), 6)
    curve = Curve(f"predicted, with its {level_text(level)} interval", dist, BLUE, shaded=dist.interval(level))
    found = curves.draw(ax, [curve], quantity._replace(within=dist.support), window)
    return legend(ax, found if values is None else [*found, curves.observed(ax, values, dist.is_whole)])


def is_crowded(post: Posterior) -> bool:
    """Whether its estimates are too many, or too unlike, to share one axis as curves."""
    return bool(post.model.components) or not curves.fit_together(math.prod(post.estimate.batch_shape), post.interval)


def side_by_side(
    ax: Axes | None,
    named: Sequence[tuple[str, Distribution]],
    quantity: Quantity,
    level: float | None = None,
    marks: Sequence[float] = (),
) -> Axes:
    ax = canvas(ax)
    styles = cycle((colour, dashes) for dashes in ("-", DASHED, DOTTED) for colour in COLOURS)
    shown = [
        Curve(name, dist, *style, shaded=None if level is None else dist.interval(level))
        for (name, dist), style in zip(named, styles, strict=False)
    ]
    return legend(ax, curves.draw(ax, shown, quantity, cover(dist for _, dist in named), marks))


def _update(ax: Axes, post: Posterior, ends: Any, level: float, marks: Sequence[float]) -> Axes:
    """The prior and the likelihood widen the window only as far as leaves the posterior a shape."""
    prior, data, window = _prior_curves(post), _data_curves(post), span(post.estimate)
    for curve in data:
        if _cuts_short(window, curve.dist):
            window = widened(window, span(curve.dist), 8)
    for curve in prior:
        window = widened(window, span(curve.dist), 2.5)
    own = Curve(f"posterior, with its {level_text(level)} interval", post.estimate, BLUE, shaded=ends)
    found = curves.draw(ax, [*prior, *data, own], parameter(post), window, marks)
    return legend(ax, found if prior else [*found, (dot("none"), "(the prior is improper)")])


def _cuts_short(window: tuple[float, float], dist: Distribution) -> bool:
    """Whether the curve is still high, or rising, where the window ends."""
    heights = (dist.logpmf if dist.is_whole else dist.logpdf)(np.linspace(window[0], window[1], 20))
    return bool(max(heights[0], heights[-1]) >= heights.max() - 1)


def _prior_curves(post: Posterior) -> list[Curve]:
    if not np.all(post.prior.proper):
        return []
    return [Curve("prior", post.model.estimate(post.prior), GREY, DOTTED)]


def _data_curves(post: Posterior) -> list[Curve]:
    """The likelihood with an area of one or, where it has other parameters too, what the default prior makes of it."""
    if not post.n:
        return []
    if post.model.is_joint or post.estimate.is_whole:
        alone = post.with_prior(None)
        is_shown = alone.model != post.model and alone.dist.proper
        return [Curve("data alone", alone.estimate, ORANGE, DASHED)] if is_shown else []
    likelihood = Product([Likelihood.of(post.model, post.stats)])
    return [Curve("likelihood", likelihood, ORANGE, DASHED)] if likelihood.proper else []


def _members(name: Any, given: Any) -> list[tuple[str, Distribution]]:
    """One distribution, or each of an array of them, with a name."""
    law: Law = given.estimate if isinstance(given, Posterior) else as_law(given)
    dist = entries(law)
    if not (shape := dist.batch_shape):
        return [(_short(dist) if name is None else label_text(name), dist)]
    flat = dist.flattened(shape)
    members = [flat[place] for place in range(min(math.prod(shape), 4 * MOST_CURVES + 1))]
    groups = given.summary().groups if isinstance(given, Posterior) else None
    labels = map(_short, members) if groups is None else map(label_text, groups[: len(members)].labels)
    return [(x if name is None else f"{name}: {x}", one) for x, one in zip(labels, members, strict=True)]


def _short(dist: Distribution) -> str:
    return re.sub(r"\d+\.\d{5,}", lambda digits: f"{float(digits[0]):.4g}", repr(dist))


def _series(posts: Sequence[Posterior]) -> list[Posterior]:
    listed = [] if isinstance(posts, Posterior) else list(posts)
    if not listed or not all(isinstance(post, Posterior) and post.groups is None for post in listed):
        raise UsageError("give a list of posteriors, each without groups, in the order of their data")
    if listed[0].model.components:
        raise UsageError("the parameter is a vector; draw each posterior's marginal(name) with plot.distributions")
    if not (proper := [post for post in listed if post.dist.proper]):
        raise ImproperError("all the posteriors are improper, so there is nothing to draw")
    return proper


def _finite_values(data: Any) -> Any:
    if data is None:
        return None
    try:
        values = np.ravel(np.asarray(data, dtype=np.float64))
    except (TypeError, ValueError):
        values = np.array([])
    if not np.isfinite(values).any():
        raise UsageError("data must be the observed numbers themselves, such as a list or a column")
    return values[np.isfinite(values)]
