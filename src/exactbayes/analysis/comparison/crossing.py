"""The general way to a contrast: the mean, over A, of B's tail area or density where a line through A meets it."""

from __future__ import annotations

import math
from typing import ClassVar, NamedTuple

import numpy as np

from exactbayes.distributions import Beta, Distribution, searches
from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.expectation import log_mean
from exactbayes.distributions.product import Power, Product
from exactbayes.numerics.elementwise import Array, Real, every, real, some, where
from exactbayes.numerics.points import LINE, Points, Range


class Line(NamedTuple):
    """y = x + growth * x + shift."""

    growth: Real
    shift: Real

    @property
    def slope(self) -> Real:
        return 1 + self.growth

    def back(self, y: Real) -> Real:
        return real(np.divide(y - self.shift, self.slope))


class Crossing(NamedTuple):
    """B against a line through A, counting only the A `within` a range."""

    b: Distribution
    a: Distribution
    line: Line
    within: Range = LINE
    is_mirrored: bool = False  # so that it holds 1 - B and 1 - A

    def halves(self) -> list[Crossing]:
        """Floats near 1 cannot tell apart two rates that pile up there, so that half is taken from the other end."""
        b, a, (growth, shift) = self.b, self.a, self.line
        if not (isinstance(b, Beta) and isinstance(a, Beta) and some(is_level := abs(growth + shift) < 0.01)):
            return [self]
        if not some(meet := is_level & (a._tails(np.asarray(0.98))[1] * b._tails(np.asarray(0.98))[1] > 1e-12)):
            return [self]
        cut, mirror_b, mirror_a = where(meet, 0.5, 1.0), Beta.unchecked(a=b.b, b=b.a), Beta.unchecked(a=a.b, b=a.a)
        upper_half = Crossing(mirror_b, mirror_a, Line(growth, -growth - shift), Range(upper=1 - cut), is_mirrored=True)
        return [self._replace(within=Range(upper=cut)), upper_half]

    def log_tail(self, upper: bool) -> Real:
        """The log probability that B lies above the line, or at or below it."""
        upper = upper != self.is_mirrored
        tail = _Tail.unchecked(dist=self.b, line=self.line, upper=upper)
        if not every(self.line.slope > 0):
            return log_mean(self.a, tail, self.within)
        reach = self._reach()
        sure = Range(upper=reach.lower) if upper else Range(lower=reach.upper)
        unsure = log_mean(self.a, tail, self.within.overlap(reach))
        return np.logaddexp(unsure, _log_between(self.a, self.within.overlap(sure)))

    def log_density(self, is_ratio: bool) -> Real:
        """The log density of the shift or, for a ratio, of the growth, at which the line meets B."""
        weight = Power.unchecked(centre=float(self.is_mirrored), power=1.0) if is_ratio else None
        density = _Density.unchecked(dist=self.b, line=self.line, weight=weight)
        total = log_mean(self.a, density, self.within.overlap(self._reach() if every(self.line.slope > 0) else LINE))
        for atom in self.b._atoms():
            partner = self.line.back(atom)
            speed = np.abs(partner / self.line.slope) if is_ratio else 1.0
            total = np.logaddexp(total, self.b._logpmf(atom) + self.a._inside(self.a._logpdf, partner) + np.log(speed))
        return total

    def tabled_cdf(self) -> Real:
        """From the table of a B that is a `Product`, whose own tails would each be integrated afresh at every node."""
        return np.expm1(log_mean(self.a, _TabledTail.unchecked(dist=self.b, line=self.line)))

    def _reach(self) -> Range:
        """The values of A that the line takes into B's support. B has a corner at each end, so integrals stop there."""
        return Range(*map(self.line.back, self.b.support))


class _Along(Factor):
    """Something about `dist` along a line."""

    parameters: ClassVar[tuple[str, ...]] = ("dist", "line")
    dist: Distribution
    line: Line

    def _at(self, y: Array) -> Real:
        raise NotImplementedError

    def _logpdf(self, x: Array) -> Real:
        return self._at(x * self.line.slope + self.line.shift)

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        line = self.line
        y = line.slope * at.minus(where(line.shift == 0, 0.0, line.back(0.0)))
        width = searches.bulk(self.dist)[1]
        heights = self._unrounded(at, y, width)
        # Near an end, y has lost the digits of its distance from it. The points have not, if they share that end.
        for end, own_end, inward in zip(self.dist.support, at.within, (1, -1), strict=True):
            least = np.maximum(np.spacing(np.abs(end)), 1e-280)
            gap = np.maximum(np.abs(y - end), least)
            is_close = gap <= np.maximum(np.minimum(1e-5 * np.abs(end), 1e-3 * width), least)
            if some(is_close := is_close & (line.back(end) == own_end) & (line.slope > 0)):
                depth = np.log(line.slope * np.abs(at.anchor - own_end)) + at.log_ratio(own_end) - np.log(gap)
                heights = np.where(is_close, self._near_end(end, inward * gap, depth), heights)
        return 0.0, heights

    def _near_end(self, end: Real, step: Real, depth: Array) -> Real:
        """At end + step * exp(depth), by the power law that the function nears there."""
        near, far = self._at(end + step), self._at(end + 16 * step)
        return np.where(near > -math.inf, near + (far - near) / math.log(16) * depth, -math.inf)

    def _unrounded(self, at: Points, y: Array, width: Real) -> Real:
        """Where floats are coarse, as at 1e9 ± 1 or just below 1, interpolate to where y would be without rounding."""
        (growth, shift), heights = self.line, self._at(y)
        near = self.line.slope * at.anchor + shift
        finest = np.minimum(width, self.dist.support.upper - near)
        if not some(np.spacing(np.abs(near)) > 1e-12 * finest):
            return heights
        gap = np.where(np.abs(shift) > np.abs(at.anchor), (shift - y) + at.anchor, (at.anchor - y) + shift)
        grain = np.spacing(np.abs(y))
        steps = np.clip((gap + growth * at.anchor + self.line.slope * at.step) / grain, -2, 2)
        up, down = self._at(y + grain) - heights, self._at(y - grain) - heights
        return heights + np.where(np.abs(up + down) < 1e-4, steps * (up - down + steps * (up + down)) / 2, 0.0)

    def _landmarks(self) -> Landmarks:
        return [(self.line.back(centre), width / np.abs(self.line.slope)) for centre, width in self.dist._landmarks()]


class _Tail(_Along):
    parameters = (*_Along.parameters, "upper")
    upper: bool

    def _at(self, y: Array) -> Real:
        return self.dist._log_tail(y, self.upper)

    def _near_end(self, end: Real, step: Real, depth: Array) -> Real:
        """It is the tail on the end's own side that is a power law."""
        if self.upper == some(step < 0):
            return super()._near_end(end, step, depth)
        other = _Tail.unchecked(dist=self.dist, line=self.line, upper=not self.upper)
        return np.log(-np.expm1(other._near_end(end, step, depth)))


class _Density(_Along):
    parameters = (*_Along.parameters, "weight")
    weight: Power | None

    def _at(self, y: Array) -> Real:
        return self.dist._inside(self.dist._logpdf, y)

    def _logpdf(self, x: Array) -> Real:
        return super()._logpdf(x) + (0.0 if self.weight is None else self.weight._logpdf(x))

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        level, change = (0.0, 0.0) if self.weight is None else self.weight._log_density(at)
        return level, change + super()._log_density(at)[1]


class _TabledTail(_Along):
    """One more than a tabulated lower tail, so that the table's rounding stays small beside it."""

    dist: Product

    def _at(self, y: Array) -> Real:
        return np.log1p(self.dist._tabled_tails(np.clip(y, *self.dist.support))[0])

    def _near_end(self, end: Real, step: Real, depth: Array) -> Real:
        return self._at(end + step * np.exp(depth))

    def _landmarks(self) -> Landmarks:
        return [*super()._landmarks(), *((self.line.back(end), math.nan) for end in self.dist.support)]


def _log_between(dist: Distribution, within: Range) -> Real:
    """log P(lower < X < upper)."""
    lower, upper = np.asarray(within.lower), np.asarray(within.upper)
    if every(upper == math.inf):
        return dist._log_tail(lower, True)
    (start, _), (stop, _) = dist._bounded_tails(lower), dist._bounded_tails(upper)
    return np.log(np.maximum(stop - np.exp(dist._inside(dist._logpmf, upper)) - start, 0.0))
