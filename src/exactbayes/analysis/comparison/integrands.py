"""What a contrast integrates: one arm's density or tail area, seen along a line through the other's values."""

from __future__ import annotations

import math
from typing import ClassVar

import numpy as np

from exactbayes.distributions import Distribution, searches
from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.product import Product
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.points import Points


class InverseScatter(Factor):
    """(1 / x - 1 / centre) squared."""

    parameters = ("centre",)
    centre: Real

    def _logpdf(self, x: Array) -> Real:
        return 2 * np.log(np.abs(x - self.centre) / (x * self.centre))

    def _landmarks(self) -> Landmarks:
        return []


class _Along(Factor):
    """Something about `dist` at x + growth * x + shift."""

    parameters: ClassVar[tuple[str, ...]] = ("dist", "growth", "shift")
    dist: Distribution
    growth: Real
    shift: Real

    def _at(self, y: Array, x: Array) -> Real:
        raise NotImplementedError

    def _logpdf(self, x: Array) -> Real:
        return self._at(x * (1 + self.growth) + self.shift, x)

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        slope = 1 + self.growth
        y = slope * at.minus(-self.shift)  # a line has a shift or a growth, never both
        heights, grain = self._at(y, at.x), np.spacing(np.abs(y))
        near = slope * at.anchor + self.shift
        if np.any(
            np.spacing(np.abs(near)) > 1e-12 * np.minimum(searches.bulk(self.dist)[1], self.dist.support.upper - near)
        ):
            # Floats are coarse here, as at 1e9 ± 1 or just below 1: interpolate to where y would be, unrounded.
            gap = np.where(
                np.abs(self.shift) > np.abs(at.anchor), (self.shift - y) + at.anchor, (at.anchor - y) + self.shift
            )
            lost = gap + self.growth * at.anchor + slope * at.step
            steps = np.clip(lost / grain, -2, 2)
            up, down = self._at(y + grain, at.x) - heights, self._at(y - grain, at.x) - heights
            nudge = steps * (up - down + steps * (up + down)) / 2
            heights = heights + np.where(np.abs(up + down) < 1e-4, nudge, 0.0)
        return 0.0, heights

    def _landmarks(self) -> Landmarks:
        slope = 1 + self.growth
        return [((centre - self.shift) / slope, width / np.abs(slope)) for centre, width in self.dist._landmarks()]


class TailAlong(_Along):
    parameters = (*_Along.parameters, "upper")
    upper: bool

    def _at(self, y: Array, x: Array) -> Real:
        return self.dist._log_tail(y, self.upper)


class TableAlong(_Along):
    """One more than a tabulated lower tail, so that the table's rounding stays small beside it."""

    dist: Product

    def _at(self, y: Array, x: Array) -> Real:
        return np.log1p(self.dist._ask(lambda table, y: table.tails(y), np.clip(y, *self.dist.support))[0])

    def _landmarks(self) -> Landmarks:
        corners = [((end - self.shift) / (1 + self.growth), math.nan) for end in self.dist.support]
        return [*super()._landmarks(), *corners]


class DensityAlong(_Along):
    parameters = (*_Along.parameters, "scaled")
    scaled: bool

    def _at(self, y: Array, x: Array) -> Real:
        return self.dist._inside(self.dist._logpdf, y) + (np.log(np.abs(x)) if self.scaled else 0.0)
