"""A belief about the mean and the spread of a population of groups."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions import Distribution, Normal, Truncated, as_distribution
from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.product import Product
from exactbayes.distributions.spelling import parse
from exactbayes.errors import UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, quiet
from exactbayes.numerics.points import Points, Range


class Hyperprior(NamedTuple):
    """Two independent distributions, each of which may be improper."""

    mean: Distribution
    spread: Distribution

    def __repr__(self) -> str:
        return f"hierarchical, with {self.words}"

    @property
    def words(self) -> str:
        return " and ".join(
            f"{name} ~ {'flat' if getattr(dist, 'dist', dist) == FLAT else repr(dist)}"
            for name, dist in zip(self._fields, self, strict=True)
        )


FLAT = Normal.improper(mu=0, sigma=math.inf)


def stated(name: str, given: Any, within: Range) -> Distribution:
    """A user's hyperprior, cut to the values that make sense: a Cauchy on the spread is then a half-Cauchy."""
    dist = as_distribution(parse(given) if isinstance(given, str) else given)
    if dist.batch_shape or dist.is_whole or dist._atoms():
        raise UsageError(f"the hyperprior of the {name} must be one continuous distribution, not {dist!r}")
    return dist if dist.support.overlap(within) == dist.support else Truncated(dist, *within)


class Shape(Factor):
    """A density that need not have an area: an improper family's is known only relative to its value at `origin`."""

    parameters = ("dist", "origin")
    dist: Distribution
    origin: float

    @property
    def support(self) -> Range:
        return self.dist.support

    @quiet
    def _log_density(self, at: Points) -> tuple[Real, Real]:
        level, change = self._whole._log_product(at)
        if not np.isfinite(level).any():
            anchors = Points(at.within, self.origin, at.within.offset(self.origin, at.anchor))
            return self._whole._log_product(anchors)[1], change
        if every(is_near := np.abs(level) < 1e3):
            return 0.0, level + change
        # Far from its peak, a narrow density's two parts would cancel.
        return 0.0, np.where(is_near, level + change, sum(factor._logpdf(at.x) for factor in self._whole.factors))

    @cached_property
    def _whole(self) -> Product:
        return Product([self.dist])

    def _logpdf(self, x: Array) -> Real:
        return sum(self._log_density(Points(self.support, x, np.zeros_like(x))))

    def unfolded(self, at: Points) -> Real:
        """The log density along the line that the points lie on."""
        return sum(self._log_density(at)) + np.log(at.within.stretch(at.anchor)) + at.log_stretch

    def _landmarks(self) -> Landmarks:
        with np.errstate(all="ignore"):
            marks = self._whole._features()
        return [(centre, width) for centre, width in marks if np.isfinite(centre) and not np.isinf(width)]
