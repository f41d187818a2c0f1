"""A weighted mean and the scatter about it, kept about a pivot so that merging loses no digits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Real, every, share, some, where
from exactbayes.statistics.formula import LONG, Formula
from exactbayes.statistics.grouping import APART, Coded, Grouping
from exactbayes.statistics.terms import Column, Term

# Squares about zero are rounded at each step of a running total, and their mean's share then cancels.
MOST_LOSS = 1e5  # the rounding errors that they may carry in the end
LONGEST_RUN = 1_000  # steps, about what a block's dot product amounts to
ALIKE = 1e-11  # equal values leave less than this share of their squares about the pivot, which is all rounding


class Spread(NamedTuple):
    """The mean is `pivot + offset`: kept apart, they hold digits that one float would lose at 1e9 ± 1."""

    weight: Real
    pivot: Real
    offset: Real
    squares: Real  # the weighted sum of squared distances from the mean
    cubes: Real  # and of cubed ones, for the skew; NaN where they are not kept

    @property
    def mean(self) -> Real:
        return self.pivot + self.offset

    def minus(self, value: Real) -> Real:
        """mean - value, to full precision."""
        return (self.pivot - value) + self.offset

    @staticmethod
    def combine(parts: Sequence[Spread], by: Grouping) -> Spread:
        merged = reduce(Spread._plus, parts)
        return merged if by is APART else merged.gathered(by)

    def _plus(self, other: Spread) -> Spread:
        """Chan's formula, about this part's mean, unless the other is so much heavier that digits would be lost."""
        weight = self.weight + other.weight
        keep, pull = share(self.weight, weight), share(other.weight, weight)
        pivot = where(is_light, other.mean, self.mean) if some(is_light := keep < 0.01) else self.mean
        own, others = self.minus(pivot), other.minus(pivot)
        gap = others - own
        between = (gap * pull) * (gap * self.weight)
        squares, cubes = self.squares + other.squares + between, self.cubes + other.cubes
        if some(self.cubes == self.cubes):
            cubes = cubes + gap * (between * (keep - pull) + 3 * (keep * other.squares - pull * self.squares))
        return Spread(weight, pivot, keep * own + pull * others, squares, cubes)

    def gathered(self, by: Grouping) -> Spread:
        weight = by.sum(self.weight)
        pivot = share(by.sum(self.pivot, self.weight), weight)
        gap = _added(self.pivot - by.spread(pivot), self.offset)
        first = APART.sum(gap, self.weight)
        second = first * gap
        offset = share(excess := by.sum(first), weight)  # only the pivot's rounding, so nothing below cancels
        between = by.sum(second) - excess * offset
        varies = between > ALIKE * excess * offset
        squares = by.sum(self.squares) + where(varies, between, 0.0)
        if some((squares == math.inf) | ((squares > 0) & (squares < 1e-300))):
            raise AccuracyError("the values are too large or too small to square in a float; give them in other units")
        if isinstance(self.cubes, float) and math.isnan(self.cubes):
            return Spread(weight, pivot, offset, squares, squares * math.nan)
        cubes = by.sum(self.cubes) + by.sum(gap, _added(second, 3 * self.squares))
        cubes = cubes - offset * (3 * squares + excess * offset)
        return Spread(weight, pivot, offset, squares, cubes * (squares > 0))

    def scaled(self, factor: Real) -> Spread:
        return Spread(self.weight * factor, self.pivot, self.offset, self.squares * factor, self.cubes * factor)


def _added(values: Real, more: Real) -> Real:
    """Plain rows have no offset or squares, and adding zero to each would cost a pass."""
    return values if isinstance(more, float) and not more else values + more


@dataclass(slots=True)
class Moments(Term):
    """The Spread of `value`. A row that sums up several observations has their weight and squares.

    A model that knows the variance at unit weight gives it as `noise`. It has no use for the skew, and needs the
    squares only beside that variance.
    """

    value: Column
    weight: Column = 1.0
    squares: Column = 0.0
    noise: float | None = None

    def reduce(self, weights: Real, by: Grouping) -> Spread:
        cubes = 0.0 if self.noise is None else math.nan
        rows = Spread(APART.sum(self.weight, weights), self.value, 0.0, APART.sum(self.squares, weights), cubes)
        if by is APART:
            return rows
        quick = self._about_zero(rows, weights, by) if isinstance(self.value, Formula) else None
        return quick or rows.gathered(by)

    def _about_zero(self, rows: Spread, weights: Real, by: Grouping) -> Spread | None:
        """With no pivot, which saves half the passes. None where the values may lie too far from zero for that."""
        # Among many groups one nearly always has too little spread, unless the noise is known.
        if self.value.length < LONG or (isinstance(by, Coded) and self.noise is None):
            return None
        run = by.members.max() if isinstance(by, Coded) else LONGEST_RUN
        if run > LONGEST_RUN:
            return None
        weighted = APART.sum(rows.pivot, rows.weight)
        raw, total, weight = by.sum(weighted, rows.pivot), by.sum(weighted), by.sum(rows.weight)
        mean = share(total, weight)
        between = abs(raw - total * mean)
        needed = between + (self.noise or 0.0) * by.sum(weights)  # what the squares must be accurate beside
        bound = needed * (MOST_LOSS / run)  # the largest raw squares whose rounding is lost in that
        is_in_range = (bound < 1e200) & ((bound > 1e-200) | (weight == 0))  # so that cubes fit in a float too
        if not every((raw <= bound) & is_in_range):
            return None
        squares, cubes = between + by.sum(rows.squares), math.nan * mean
        if not math.isnan(rows.cubes):
            raw_cubes = by.sum(_added(weighted * rows.pivot, 3 * rows.squares), rows.pivot)
            cubes = raw_cubes - mean * (3 * squares + total * mean)
        return Spread(weight, mean, 0.0 * mean, squares, cubes)
