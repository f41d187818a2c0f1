"""The mean of a positive function over any distribution."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.mixture import Atom, Mixture
from exactbayes.distributions.product import Area, Product
from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.points import LINE, Points, Range

MOST_COUNTS = 200_000


def log_expectation(
    dist: Distribution,
    log_function: Callable[..., Real],
    *arguments: Any,
    near: Landmarks | None = None,
    within: Range = LINE,
) -> Real:
    """log E[exp(log_function(X, *arguments))], counting only the X `within` a range.

    Arguments are floats, arrays or distributions, which broadcast with `dist`. `near` lists where the function
    changes quickly.
    """
    return log_mean(dist, Curve.unchecked(function=log_function, arguments=arguments, near=tuple(near or ())), within)


@quiet
def log_mean(dist: Distribution, factor: Factor, within: Range = LINE) -> Real:
    """The log mean of a factor, counting only the values `within` a range, its ends included."""
    if isinstance(dist, Mixture):
        return dist._log_average(lambda part: log_mean(part, factor, within))
    if isinstance(dist, Atom) or dist.is_whole:
        axes = len(np.broadcast_shapes(dist.batch_shape, factor.batch_shape, *map(np.shape, within)))
        values = np.reshape(dist._atoms() or likely_counts(dist), (-1,) + (1,) * axes)
        masses = np.where(
            (within.lower <= values) & (values <= within.upper), dist._inside(dist._logpmf, values), -math.inf
        )
        return np.logaddexp.reduce(np.where(masses > -math.inf, masses + factor._logpdf(values), -math.inf))
    product = Area([dist, factor], within)
    lower, upper = product.limits
    meets = upper - lower > 2e-15 * np.minimum(np.minimum(np.abs(lower), np.abs(upper)), 1e300)  # a few floats apart
    return product._patch(-math.inf, meets, lambda part, _: part.log_area, 0.0) - dist.log_area


@quiet
def nodes(dist: Product) -> tuple[Array, Array]:
    """Values and weights that give the mean of any function as smooth as the density, a column for each member."""
    grid = dist._tabulate(math.prod(dist.batch_shape)).grid
    weights = grid.values * grid.rule.weights[:, None, None, None]
    return grid.points.x.reshape(-1, weights.shape[-1]), weights.reshape(-1, weights.shape[-1])


def likely_counts(dist: Distribution) -> Array:
    """Every whole number that holds any of the mass that a float can see."""
    lower, upper = dist._interval(1e-18)
    if not np.nanmax(upper) - np.nanmin(lower) < MOST_COUNTS:
        raise AccuracyError(f"{dist!r} spreads over more than {MOST_COUNTS:,} values, which are too many to sum")
    return np.arange(np.nanmin(lower), np.nanmax(upper) + 1)


class Curve(Factor):
    """A function as a factor. Its arrays are arguments, not captured, so that groups can be taken apart."""

    parameters = ("function", "arguments", "near")
    function: Callable[..., Real]
    arguments: tuple[Any, ...]
    near: tuple[tuple[Real, Real], ...]

    def _logpdf(self, x: Array) -> Real:
        return self.function(x, *self.arguments)

    def _landmarks(self) -> Landmarks:
        return list(self.near)


class PowerCurve(Curve):
    """A curve that nears a power law at the lower end, and is continued as one where floats are too coarse for it."""

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        if not at.within.has_lower:
            return super()._log_density(at)
        end = at.within.lower
        least = np.maximum(np.spacing(np.abs(end)), 1e-20 * (at.anchor - end))
        power = (self._logpdf(end + 16 * least) - self._logpdf(end + least)) / math.log(16)
        x = np.maximum(at.x, end + least)
        return 0.0, self._logpdf(x) + np.where(np.isfinite(power), power, 0.0) * at.log_shortfall(end, x)
