"""A prior as a number of observations.

The expected local information ratio (Neuenschwander, Weber, Schmidli and O'Hagan, 2020) is the prior's mean of its
own curvature over that of one observation's log likelihood. Both are taken along the unfolded range: the logit of a
chance, the log of a rate. Integration by parts turns curvatures into slopes, which keep more digits and see kinks.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions import Average, Distribution, Mixture, Truncated
from exactbayes.distributions.mixture import log_density_within
from exactbayes.distributions.product import landmark_arrays
from exactbayes.errors import AccuracyError, UsageError
from exactbayes.numerics.elementwise import Array, Real, every, quiet, real, some, where
from exactbayes.numerics.points import Points
from exactbayes.numerics.quadrature import Grid, integrate

if TYPE_CHECKING:
    from exactbayes.inference.model import Model

STEP = 1e-3  # of a panel, so that no difference reaches across a kink at its edge
STENCIL = np.array([-2.0, -1.0, 1.0, 2.0]), np.array([1.0, -8.0, 8.0, -1.0]) / 12
SLACK = 1e6  # differences are this much noisier than the densities that the quadrature is tuned for


@quiet
def prior_worth(model: Model[Any], method: str) -> Real:
    if method not in ("elir", "moment"):
        raise UsageError(f"method is {method!r}, but it must be 'elir' or 'moment'")
    prior = model.prior
    if isinstance(prior, model.family):
        return model.conjugate_worth(prior)
    if model.is_joint or not hasattr(model.family, "from_mean"):
        raise UsageError(f"the {model.name} model knows the worth of a conjugate prior only, and not of {prior!r}")
    if method == "moment":
        return _by_moments(model, prior)
    try:
        worth = np.resize(_by_information(model, prior.flattened(prior.batch_shape)), prior.batch_shape)
    except AccuracyError:
        worth = np.array(np.nan)
    if not every((worth > 0) & (worth < np.inf)):
        state = "is negative" if some(worth < 0) else "is undefined, or lost in rounding"
        raise UsageError(f"the expected local information ratio of {prior!r} {state}; try method='moment'")
    return real(worth)


def _by_moments(model: Model[Any], prior: Distribution) -> Real:
    """The worth of the conjugate prior with the same mean and variance."""
    mean, sd = prior.mean(), prior.std()
    try:
        return real(model.conjugate_worth(model.family.from_mean(mean, sd=sd)))
    except UsageError:
        raise UsageError(
            f"no {model.family.__name__} has the mean and variance of {prior!r}; try method='elir'"
        ) from None


def _by_information(model: Model[Any], prior: Any) -> Array:
    """NaN where it is not defined. A mixture is worth its parts, less what their disagreement costs."""
    if isinstance(prior, model.family):
        return np.atleast_1d(model.conjugate_worth(prior))
    if isinstance(prior, Truncated) and all(map(np.array_equal, prior.support, prior.dist.support)):
        return _by_information(model, prior.dist)
    if prior._atoms() or not every(prior.proper) or _has_rival_poles(model, prior):
        return np.array([np.nan])
    if not isinstance(prior, Mixture):
        return np.array([np.nan]) if _jumps(model, prior) else _of_a_density(model, prior)
    if np.isnan(parts := prior._average(lambda part: _by_information(model, part))).any():
        return np.array([np.nan])
    return parts - _mean(prior, lambda grid: _disagreement(model, prior, grid))[0]


def _has_rival_poles(model: Model[Any], prior: Distribution) -> bool:
    """Whether members differ in how they soar at an end, which costs infinite worth and is slow to integrate."""
    if not isinstance(prior, Average):
        return False
    poles = (np.isposinf(prior.members._logpdf(np.asarray(end))) for end in model.range if np.isfinite(end))
    return any(some(np.sum(soars & (prior.weights > 0), axis=-1) > 1) for soars in poles)


def _jumps(model: Model[Any], prior: Distribution) -> bool:
    """Whether the density drops to zero inside the model's range, where its curvature is then infinite."""
    cuts = [own for own, end in zip(prior.support, model.range, strict=True) if some(own != end)]
    return any(some(prior.pdf(cut) > 1e-9 * prior.pdf(prior.median())) for cut in cuts)


def _of_a_density(model: Model[Any], prior: Distribution) -> Array:
    def log_density(at: Points) -> Real:
        return prior._log_density(at)[1] + _log_stretch(model, at)

    def log_flux(at: Points) -> Real:
        return prior._log_density(at)[1] + _log_stretched_worth(model, at)

    def ratio(grid: Grid) -> Array:
        slopes = _slope(model, grid, log_density) * _slope(model, grid, log_flux)
        return slopes * np.exp(_log_unit_worth(model, grid.points))

    inner, grid = _mean(prior, ratio)
    flux = grid.values / grid.speed * _slope(model, grid, log_density)
    flux *= np.exp(_log_unit_worth(model, grid.points) + _log_rescaling(model, grid.points))
    first, last = np.nan_to_num(flux[:2, 0, 0]), np.nan_to_num(flux[:-3:-1, 0, -1])
    worth = inner + first[0] - last[0]  # what the integration by parts leaves at the ends must have settled
    return np.where(np.ptp(first, axis=0) + np.ptp(last, axis=0) < 1e-9 * np.abs(worth), worth, np.nan)


def _disagreement(model: Model[Any], prior: Mixture, grid: Grid) -> Array:
    """The variance, among the parts that may have given each point, of their log densities' slopes there."""
    whole = prior._log_density(grid.points)[1]
    shares, slopes = [], []
    for part, _, log_share in prior._live:
        shares.append(np.exp(log_share + log_density_within(part, grid.points) - whole))
        slopes.append(_slope(model, grid, lambda at, part=part: log_density_within(part, at)))  # type: ignore[misc]
    weights, scores = np.nan_to_num(shares), np.nan_to_num(slopes, posinf=0.0, neginf=0.0)
    scores -= np.take_along_axis(scores, weights.argmax(axis=0)[None], axis=0)  # or the mean would cancel
    variance = (weights * np.square(scores - (weights * scores).sum(axis=0))).sum(axis=0)
    return variance * np.exp(_log_unit_worth(model, grid.points))


def _mean(prior: Distribution, function: Callable[[Grid], Array]) -> tuple[Array, Grid]:
    """The prior's mean of a function of either sign, NaN if it has none, and the grid that resolved it."""
    latest: list[Array] = []

    def scaled(grid: Grid) -> Array:
        latest[:] = [where(grid.values > 0, grid.values * function(grid), 0.0)]
        return latest[0] / (SLACK * grid.integral(np.abs(latest[0])) + 1e-300)

    marks = landmark_arrays(prior._landmarks(), *prior.batch_shape or (1,))
    grid = integrate(prior._log_density, prior.support, *marks, derived=scaled)[1]
    return np.where(grid.diverges, np.nan, grid.integral(latest[0])[0]), grid


def _slope(model: Model[Any], grid: Grid, function: Callable[[Points], Real]) -> Array:
    """A function's derivative along the model's unfolded range, at each node."""
    at, step = grid.points, STEP * grid.speed
    shifted = Points(at.within, at.anchor, at.offset + np.multiply.outer(STENCIL[0], step))
    heights = np.broadcast_to(function(shifted), shifted.offset.shape)
    rise = np.tensordot(STENCIL[1], heights - heights[0], 1)
    is_rounding = np.abs(rise) < 4e-15 * (1 + np.abs(heights[0]))
    return np.where(is_rounding, 0.0, rise / step * np.exp(_log_rescaling(model, at)))


def _log_rescaling(model: Model[Any], at: Points) -> Real:
    """The log of a step along the model's range, as a distance along the prior's own."""
    return _log_stretch(model, at) - np.log(at.within.stretch(at.anchor)) - at.log_stretch


def _log_stretch(model: Model[Any], at: Points) -> Real:
    ratios = (at.log_ratio(end) for end in model.range if np.isfinite(end))
    return np.log(model.range.stretch(at.anchor)) + sum(ratios)


def _log_unit_worth(model: Model[Any], at: Points) -> Real:
    """The log of the observations that a curvature of 1 is worth."""
    return _log_stretched_worth(model, at) - _log_stretch(model, at)


def _log_stretched_worth(model: Model[Any], at: Points) -> Real:
    """That worth times the stretch, which is smooth at the ends. It is read off a very narrow conjugate prior."""
    lower, upper = model.range
    x = np.clip(at.x, lower + 1e-100, min(np.nextafter(upper, lower), 1e100)).clip(-1e100)
    stretch, narrowness = model.range.stretch(x) + 0 * x, 1e-10
    worth = model.conjugate_worth(model.family.from_mean(x, sd=narrowness * stretch))
    return np.log(worth * narrowness**2 * stretch)
