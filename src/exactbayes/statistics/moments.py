"""A weighted mean and the scatter about it, merged without ever squaring a raw value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactbayes.numerics.elementwise import Real, share
from exactbayes.statistics.grouping import APART, Grouping
from exactbayes.statistics.terms import Column, Term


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
        weight = sum(by.sum(part.weight) for part in parts)
        pivot = share(sum(by.sum(part.pivot, part.weight) for part in parts), weight)
        gaps = [part.minus(by.spread(pivot)) for part in parts]
        offset = share(sum(by.sum(gap, part.weight) for part, gap in zip(parts, gaps, strict=True)), weight)
        squares = cubes = 0.0
        for part, gap in zip(parts, gaps, strict=True):
            gap = gap - by.spread(offset)
            moved = APART.sum(gap * gap, part.weight)
            squares = squares + by.sum(part.squares) + by.sum(moved)
            cubes = cubes + by.sum(part.cubes) + by.sum(gap, moved + 3 * part.squares)
        return Spread(weight, pivot, offset, squares, cubes)

    def scaled(self, factor: Real) -> Spread:
        return Spread(
            self.weight * factor, self.pivot, self.offset, self.squares * factor, self.cubes * factor
        )


@dataclass(slots=True)
class Moments(Term):
    """The Spread of `value`. A row that sums up several observations has their weight and squares."""

    value: Column
    weight: Column = 1.0
    squares: Column = 0.0

    def reduce(self, weights: Real, by: Grouping) -> Spread:
        rows = Spread(APART.sum(self.weight, weights), self.value, 0.0, APART.sum(self.squares, weights), 0.0)
        return rows if by is APART else Spread.combine([rows], by)
