"""Places on a parameter's range, held more finely than one float can.

A range is unfolded onto the whole line, by a logarithm at one finite end and a logit between two. A point is an
anchor, which is an ordinary float, and an offset from it along that line. Densities are evaluated relative to the
anchor, so they stay accurate on a spike 1e-12 wide, at 1e9 ± 1, and closer to an end than 1e-308.
"""

from __future__ import annotations

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from exactbayes.errors import UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, patch, some


class Range(NamedTuple):
    lower: Real = -math.inf
    upper: Real = math.inf

    @property
    def has_lower(self) -> bool:
        return _finite(self.lower)

    @property
    def has_upper(self) -> bool:
        return _finite(self.upper)

    @property
    def has_end(self) -> bool:
        return _finite(self.lower) or _finite(self.upper)

    def overlap(self, other: Range) -> Range:
        if type(self.lower) is type(self.upper) is type(other.lower) is type(other.upper) is float:
            return Range(max(self.lower, other.lower), min(self.upper, other.upper))
        return Range(np.maximum(self.lower, other.lower), np.minimum(self.upper, other.upper))

    def stretch(self, x: Real) -> Real:
        """How far x moves for a unit step along the line."""
        if self.has_lower and self.has_upper:
            return (x - self.lower) * ((self.upper - x) / (self.upper - self.lower))
        return x - self.lower if self.has_lower else self.upper - x if self.has_upper else 1.0

    def offset(self, anchor: Real, x: Real) -> Real:
        """The distance along the line from an anchor to x."""
        if not self.has_end:
            return x - anchor
        away = _log_ratio(x, anchor, self.lower) if self.has_lower else 0.0
        return away - _log_ratio(x, anchor, self.upper) if self.has_upper else away

    def placed(self, centre: Real, width: Real) -> tuple[Real, Real]:
        """A landmark as an anchor strictly inside the range, and a scale along the line."""
        if not self.has_end:
            return centre, 2 * width
        lower, upper = self
        beyond = np.maximum(lower - centre, centre - upper)
        if not every(beyond < 0):  # a bell cut off far from its centre piles up in a thin layer at the cut
            layer = np.where(np.isnan(width), beyond + 1.0, width * np.fmin(1.0, width / np.abs(beyond)))
            least = 4 * np.spacing(np.abs(np.clip(centre, lower, upper)))
            layer = np.minimum(np.maximum(layer, least), (upper - lower) / 2)
            centre = np.where(beyond < 0, centre, np.where(centre <= lower, lower + layer, upper - layer))
            width = np.where(beyond < 0, width, layer)
        return centre, np.minimum(2 * width / self.stretch(centre), 1.5)


LINE = Range()
HALF_LINE = Range(lower=0.0)
UNIT = Range(0.0, 1.0)


class Points:
    def __init__(self, within: Range, anchor: Real, offset: Real) -> None:
        self.within, self.anchor, self.offset = within, anchor, np.asarray(offset)

    @cached_property
    def step(self) -> Array:
        """x - anchor."""
        if not self._ends:
            return self.offset
        end, log_ratio = self._ends[0]
        return (self.anchor - end) * np.expm1(log_ratio)

    @cached_property
    def x(self) -> Array:
        """The nearest floats."""
        return self.minus(0.0)

    def minus(self, value: Real) -> Array:
        """x - value, reached from the anchor or from an end, whichever is much the nearer."""
        gap = (self.anchor - value) + self.step
        for end, log_ratio in self._ends:
            if some(near := log_ratio < -2):
                gap = np.where(near, (end - value) + (self.anchor - end) * np.exp(log_ratio), gap)
        return gap

    def log_ratio(self, origin: Real) -> Array:
        """log((x - origin) / (anchor - origin)), for an origin beyond all the points."""
        for end, log_ratio in self._ends:
            if every(end == origin):
                return log_ratio
        gap = self.anchor - origin
        for end, log_ratio in self._ends:
            if every((end - origin) * (self.anchor - end) >= 0):
                return _log_blend((self.anchor - end) / gap, (end - origin) / gap, log_ratio)
        return np.log1p(self.step / gap)

    def log_shortfall(self, end: Real, x: Array) -> Array:
        """The log of the points' distance from an end, over that of floats x that stand in for them."""
        return self.log_ratio(end) - np.log((x - end) / (self.anchor - end))

    @property
    def log_stretch(self) -> Real:
        """The log of dx / d(offset), less its value at the anchor."""
        return reduce(np.add, (log_ratio for _, log_ratio in self._ends)) if self._ends else 0.0

    @cached_property
    def _ends(self) -> list[tuple[Real, Array]]:
        """Each finite end, with the log of how much further from it the points are than their anchors."""
        lower, upper = self.within
        if not self.within.has_upper:
            return [(lower, self.offset)] if self.within.has_lower else []
        if not self.within.has_lower:
            return [(upper, -self.offset)]
        below, above = self.anchor - lower, upper - self.anchor
        nearer = np.minimum(below, above) / (upper - lower)
        is_low = below <= above
        all_low = every(is_low)
        inward = self.offset if all_low else np.where(is_low, 1.0, -1.0) * self.offset
        far = -_log_blend(nearer, 1 - nearer, inward)
        near = inward + far
        if all_low:
            return [(lower, near), (upper, far)]
        return [(lower, np.where(is_low, near, far)), (upper, np.where(is_low, far, near))]


def _finite(end: Real) -> bool:
    if type(end) is float:
        return math.isfinite(end)
    infinite = np.isinf(end)
    if some(infinite) and not every(infinite):
        raise UsageError("in an array of bounds, either all or none must be infinite")
    return not some(infinite)


def _log_ratio(x: Real, anchor: Real, end: Real) -> Real:
    change = (x - anchor) / (anchor - end)
    if every(change > -0.5):
        return np.log1p(change)
    return np.where(change > -0.5, np.log1p(change), np.log(np.abs(x - end)) - np.log(np.abs(anchor - end)))


def _log_blend(p: Real, q: Real, u: Array) -> Array:
    """log(p exp(u) + q) for p + q = 1, accurate relative to its size."""
    change = p * np.expm1(u)
    far = (change < -0.99) | (change > 1e300)
    return patch(np.log1p(change), far, lambda p, q, u: np.logaddexp(np.log(p) + u, np.log(q)), p, q, u)
