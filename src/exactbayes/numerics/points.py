"""Places on a parameter's range, held more finely than one float can.

A range is unfolded onto the whole line, by a logarithm at one finite end and a logit between two. A point is an
anchor, which is an ordinary float, and an offset from it along that line. Densities are evaluated relative to the
anchor, so they stay accurate on a spike 1e-12 wide, at 1e9 ± 1, and closer to an end than 1e-308.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactbayes.errors import UsageError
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
        if not (self.has_lower or self.has_upper):
            return x - anchor
        away = _log_ratio(x, anchor, self.lower) if self.has_lower else 0.0
        return away - _log_ratio(x, anchor, self.upper) if self.has_upper else away

    def placed(self, centre: Real, width: Real) -> tuple[Real, Real]:
        """A landmark as an anchor strictly inside the range, and a scale along the line."""
        if not (self.has_lower or self.has_upper):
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


class Points:
    def __init__(self, within: Range, anchor: Real, offset: Array) -> None:
        self.within, self.anchor, self.offset = within, anchor, offset
        self.has_lower, self.has_upper = within.has_lower, within.has_upper

    @cached_property
    def step(self) -> Array:
        """x - anchor."""
        if self.has_lower:
            return (self.anchor - self.within.lower) * np.expm1(self._from_lower)
        return (
            (self.anchor - self.within.upper) * np.expm1(self._from_upper) if self.has_upper else self.offset
        )

    @cached_property
    def x(self) -> Array:
        """The nearest floats."""
        x = self.anchor + self.step
        for end, log_ratio in self._ends():
            x = np.where(log_ratio < -0.5, end + (self.anchor - end) * np.exp(log_ratio), x)
        return x

    def minus(self, value: Real) -> Array:
        """x - value."""
        return (self.anchor - value) + self.step

    def log_ratio(self, origin: Real) -> Array:
        """log((x - origin) / (anchor - origin)), for an origin beyond all the points."""
        gap = self.anchor - origin
        for end, log_ratio in self._ends():
            if every(end == origin):
                return log_ratio
            if every((end - origin) * (self.anchor - end) >= 0):
                return _log_blend((self.anchor - end) / gap, (end - origin) / gap, log_ratio)
        return np.log1p(self.step / gap)

    @property
    def log_stretch(self) -> Real:
        """The log of dx / d(offset), less its value at the anchor."""
        return sum(log_ratio for _, log_ratio in self._ends())

    def _ends(self) -> list[tuple[Real, Array]]:
        ends = [(self.within.lower, self._from_lower)] if self.has_lower else []
        return [*ends, (self.within.upper, self._from_upper)] if self.has_upper else ends

    @cached_property
    def _from_lower(self) -> Array:
        return -_log_blend(*self._shares[::-1], -self.offset) if self.has_upper else self.offset

    @cached_property
    def _from_upper(self) -> Array:
        return -_log_blend(*self._shares, self.offset) if self.has_lower else -self.offset

    @property
    def _shares(self) -> tuple[Real, Real]:
        lower, upper = self.within
        return (self.anchor - lower) / (upper - lower), (upper - self.anchor) / (upper - lower)


def _finite(end: Real) -> bool:
    if type(end) is float:
        return math.isfinite(end)
    infinite = np.isinf(end)
    if some(infinite) and not every(infinite):
        raise UsageError("in an array of bounds, either all or none must be infinite")
    return not some(infinite)


def _log_ratio(x: Real, anchor: Real, end: Real) -> Real:
    change = (x - anchor) / (anchor - end)
    return np.where(change > -0.5, np.log1p(change), np.log(np.abs(x - end)) - np.log(np.abs(anchor - end)))


def _log_blend(p: Real, q: Real, u: Array) -> Array:
    """log(p exp(u) + q) for p + q = 1, accurate relative to its size."""
    change = p * np.expm1(u)
    far = (change < -0.99) | (u > 700)
    return patch(np.log1p(change), far, lambda p, q, u: np.logaddexp(np.log(p) + u, np.log(q)), p, q, u)
