"""A weighted mean and the scatter about it, merged without ever squaring a raw value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Real, share, some, where
from exactbayes.statistics.grouping import APART, Grouping
from exactbayes.statistics.terms import Column, Term

LOPSIDED = 0.999  # of the weight: past it, a mean reached from the lighter part would lose digits


class Spread(NamedTuple):
    """The mean is `pivot + offset`: kept apart, they hold digits that one float would lose at 1e9 ± 1."""

    weight: Real
    pivot: Real
    offset: Real
    squares: Real  # the weighted sum of squared distances from the mean
    cubes: Real  # and of cubed ones, for the skew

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
        cubes = by.sum(self.cubes) + by.sum(gap, _added(second, 3 * self.squares))
        return Spread(weight, pivot, offset, squares, cubes - offset * (3 * squares + excess * offset))

    def scaled(self, factor: Real) -> Spread:
        return Spread(self.weight * factor, self.pivot, self.offset, self.squares * factor, self.cubes * factor)


def _added(values: Real, more: Real) -> Real:
    """Plain rows have no offset or squares, and adding zero to each would cost a pass."""
    return values if isinstance(more, float) and not more else values + more


@dataclass(slots=True)
class Moments(Term):
    """The Spread of `value`. A row that sums up several observations has their weight and squares."""

    value: Column
    weight: Column = 1.0
    squares: Column = 0.0

    def reduce(self, weights: Real, by: Grouping) -> Spread:
        rows = Spread(APART.sum(self.weight, weights), self.value, 0.0, APART.sum(self.squares, weights), 0.0)
        return rows if by is APART else Spread.combine([rows], by)
