"""A distribution known only up to a constant, as a product of factors, and answered by quadrature."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.batch import once_for_repeats
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.tabled import Tabled
from exactbayes.errors import ImproperError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, real, where
from exactbayes.numerics.points import LINE, Points, Range
from exactbayes.numerics.quadrature import integrate
from exactbayes.numerics.tabulation import Tabulation


class Product(Tabled):
    """The normalised product of `factors`, within `limits`: a prior times a likelihood, most often."""

    parameters: ClassVar[tuple[str, ...]] = ("factors", "limits")
    by_quadrature = True
    factors: tuple[Factor, ...]
    limits: Range
    area_only: ClassVar[bool] = False

    def __init__(self, factors: Sequence[Factor], limits: Range = LINE) -> None:
        flat: list[Factor] = []
        for factor in factors:  # an inner product's constant cancels, and need not even be finite
            flat += factor.factors if isinstance(factor, Product) else [factor]
            limits = limits.overlap(factor.support)
        self._set(factors=tuple(flat), limits=limits)

    def __repr__(self) -> str:
        return " * ".join(map(repr, self.factors)) + ", by quadrature"

    @property
    def support(self) -> Range:
        return self.limits

    @cached_property
    def proper(self) -> Any:
        return abs(self.log_area) < math.inf

    @cached_property
    def log_area(self) -> Real:
        """The log of the area under the factors' product: infinite where it has none."""
        return real(self._summary[0])

    def _logpdf(self, x: Array) -> Real:
        return sum(factor._logpdf(x) for factor in self.factors) - self.log_area

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        level, change = self._log_product(at)
        return level - self.log_area, change

    def _log_product(self, at: Points) -> tuple[Real, Real]:
        levels, changes = zip(*(factor._log_density(at) for factor in self.factors), strict=True)
        return reduce(np.add, levels), reduce(np.add, changes)

    def _landmarks(self) -> Landmarks:
        lower, upper = self._interval(0.16)
        return [((lower + upper) / 2, np.maximum(upper - lower, np.spacing(np.abs(upper))) / 2), *self._features()]

    def _features(self) -> Landmarks:
        return [mark for factor in self.factors for mark in factor._landmarks()]

    def _tabulate(self, groups: int) -> Tabulation:
        if not every(self.limits.lower < self.limits.upper):
            raise ImproperError("the prior gives no probability to any value that the model and the data allow")
        marks = landmark_arrays(self._features(), groups)
        return Tabulation(*integrate(self._log_product, self.limits, *marks, log_area_only=self.area_only))

    def _mean(self) -> Real:
        return self._moments[0]

    def _var(self) -> Real:
        return self._moments[1]

    @cached_property
    def _moments(self) -> tuple[Real, Real]:
        _, mean, variance, reached = self._summary
        heavy = (reached == 0) & self.proper
        return (
            self._patch(mean, heavy, lambda part, _: _heavy_mean(part), 0.0),
            self._patch(variance, heavy, lambda part, _: _heavy_variance(part), 0.0),
        )

    @cached_property
    @once_for_repeats
    def _summary(self) -> Array:
        def summary(table: Tabulation, _: Array) -> Array:
            log_area = np.where(table.grid.diverges, math.inf, table.grid.log_area[0])
            return np.array([log_area, *(() if self.area_only else table.mean_and_variance())])[:, None]

        return self._ask(summary, 0.0)


class Area(Product):
    """A product of which only `log_area` is wanted, which is less work."""

    area_only = True


def landmark_arrays(landmarks: Landmarks, groups: int) -> tuple[Array, Array]:
    """Centres and widths as the quadrature takes them. A factor with no peak borrows the place of another's."""
    marks = np.empty((2, len(landmarks), groups))
    for row, (centre, width) in enumerate(landmarks):
        marks[0, row], marks[1, row] = centre, width
    centres, widths = marks
    usable = np.isfinite(centres) & (widths != math.inf) & (widths != 0)
    if usable.all():
        return centres, widths
    first = (usable & ~np.isnan(widths)).argmax(axis=0), np.arange(groups)
    spare = np.where(usable[first], (centres[first], widths[first]), 1.0)
    return np.where(usable, centres, spare[0]), np.where(usable, widths, spare[1])


def log_tail_area(dist: Distribution, x: Array, upper: bool) -> Real:
    """A tail's log area, integrated on its own so that it is accurate however small."""
    tail = Area([dist], Range(x, math.inf) if upper else Range(-math.inf, x))
    return tail.log_area - dist.log_area


class Power(Factor):
    """|x - centre| to a power."""

    parameters = ("centre", "power")
    centre: Real
    power: float

    def _logpdf(self, x: Array) -> Real:
        return self.power * np.log(np.abs(x - self.centre))

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        if np.all(self.centre <= at.within.lower) or np.all(self.centre >= at.within.upper):
            return self._logpdf(at.anchor), self.power * at.log_ratio(self.centre)
        return 0.0, self.power * np.log(np.abs(at.minus(self.centre)))

    def _landmarks(self) -> Landmarks:
        return [(self.centre, math.nan)]


def _moment(dist: Product, centre: Real, power: float, limits: Range = LINE) -> Real:
    weighted = Area([dist, Power.unchecked(centre=centre, power=power)], limits)
    return np.exp(weighted.log_area - dist.log_area)


def _heavy_mean(dist: Product) -> Real:
    """Each side on its own panels, since a heavy tail may give it an infinite moment."""
    middle = dist._quantile(0.5, False)
    return middle + _moment(dist, middle, 1, Range(lower=middle)) - _moment(dist, middle, 1, Range(upper=middle))


def _heavy_variance(dist: Product) -> Real:
    mean = _heavy_mean(dist)
    variance = _moment(dist, where(np.isfinite(mean), mean, dist._quantile(0.5, False)), 2)
    return where(np.isnan(mean), math.nan, variance)
