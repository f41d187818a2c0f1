"""A weighted mean and the scatter about it, merged without ever squaring a raw value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Real, every, share, some, where
from exactbayes.statistics.formula import LONG, Formula
from exactbayes.statistics.grouping import APART, Grouping
from exactbayes.statistics.terms import Column, Term

LOPSIDED = 0.999  # of the weight: past it, a mean reached from the lighter part would lose digits
MOST_LOSS = 1e3  # how many rounding errors the squares may carry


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
        return merged if by is APART else merged._gathered(by)

    def _plus(self, other: Spread) -> Spread:
        """Chan's formula, about this part's mean unless the other is far heavier."""
        weight = self.weight + other.weight
        pull = share(other.weight, weight)
        if some(swap := pull > LOPSIDED):
            heavy, light = (Spread(*map(partial(where, swap), *pair)) for pair in ((other, self), (self, other)))
            return heavy._plus(light)
        pivot = self.mean
        offset = self.minus(pivot)
        gap = other.minus(pivot) - offset
        step = gap * pull
        moved = gap * (step * self.weight)
        within = self.squares + other.squares
        lean = moved * (gap - 2 * step) + 3 * (gap * other.squares - step * within)
        return Spread(weight, pivot, offset + step, within + moved, self.cubes + other.cubes + lean)

    def _gathered(self, by: Grouping) -> Spread:
        weight = by.sum(self.weight)
        pivot = share(by.sum(self.pivot, self.weight), weight)
        gap = _added(self.pivot - by.spread(pivot), self.offset)
        first = APART.sum(gap, self.weight)
        second = first * gap
        offset = share(excess := by.sum(first), weight)  # only the pivot's rounding, so nothing below cancels
        between = by.sum(second) - excess * offset
        squares = by.sum(self.squares) + where(between > 0, between, 0.0)
        if some((squares == math.inf) | ((squares > 0) & (squares < 1e-300))):
            raise AccuracyError("the values are too large or too small to square in a float; give them in other units")
        if isinstance(self.cubes, float) and math.isnan(self.cubes):
            return Spread(weight, pivot, offset, squares, squares * math.nan)
        cubes = by.sum(self.cubes) + by.sum(gap, _added(second, 3 * self.squares))
        return Spread(weight, pivot, offset, squares, cubes - offset * (3 * squares + excess * offset))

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
        is_long = isinstance(self.value, Formula) and self.value.length >= LONG
        if is_long and self.noise is not None and (quick := _about_zero(rows, by, self.noise * by.sum(weights))):
            return quick
        return Spread.combine([rows], by)


def _about_zero(rows: Spread, by: Grouping, noise: Real) -> Spread | None:
    """With no pivot, which saves half the passes. None where the values lie too far from zero for that."""
    weighted = APART.sum(rows.pivot, rows.weight)
    weight, total, raw = by.sum(rows.weight), by.sum(weighted), by.sum(weighted, rows.pivot)
    mean = share(total, weight)
    between = abs(raw - total * mean)
    if not every(raw / MOST_LOSS <= between + noise) or some(raw == math.inf):
        return None
    return Spread(weight, mean, 0.0 * mean, between + by.sum(rows.squares), math.nan * mean)
