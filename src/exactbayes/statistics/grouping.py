"""Which members belong together. Reducers are written once, against these three arrangements."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, real
from exactbayes.statistics.formula import Formula, computed

FEW_GROUPS = 20  # that are quicker to count one by one, where their codes are bytes


class Grouping:
    """Every member is a group of its own. Subclasses gather the members along the first axis."""

    def sum(self, values: Real, weights: Real = 1.0) -> Real:
        """The weighted total of each group. One number stands for the same value in every member."""
        return values if _is_one(weights) else values * weights

    def largest(self, values: Real) -> Real:
        return values

    def spread(self, totals: Real) -> Real:
        """Each member's view of its group's value."""
        return totals


APART = Grouping()


class Whole(Grouping):
    """All the members form one group, whose statistics are plain floats."""

    def __init__(self, length: int) -> None:
        self.length = length

    def sum(self, values: Real, weights: Real = 1.0) -> Real:
        if isinstance(values, float):
            values, weights = weights, values
        if isinstance(values, float):
            return values * weights * self.length
        if isinstance(weights, float):
            return (values.total if isinstance(values, Formula) else real(np.add.reduce(values))) * weights
        values, weights = computed(values), computed(weights)
        return real(weights.dot(values) if values.ndim < 3 else np.tensordot(weights, values, 1))

    def largest(self, values: Real) -> Real:
        if isinstance(values, Formula):
            return values.largest
        return real(np.broadcast_to(values, self.length).max(initial=-math.inf))


class Coded(Grouping):
    """Member i belongs to group `codes[i]`, one of `size`."""

    def __init__(self, codes: Array, size: int) -> None:
        self.codes, self.size = codes, size

    @cached_property
    def members(self) -> Array:
        if self.codes.itemsize == 1 and self.size * 1_000 < len(self.codes) and self.size <= FEW_GROUPS:
            others = [np.count_nonzero(self.codes == code) for code in range(1, self.size)]
            return np.array([len(self.codes) - sum(others), *others], dtype=np.float64)
        return np.bincount(self.codes, minlength=self.size).astype(np.float64)

    def sum(self, values: Real, weights: Real = 1.0) -> Real:
        values = super().sum(weights, values) if isinstance(values, float) else super().sum(values, weights)
        if isinstance(values := computed(values), float):
            return values * self.members
        if values.ndim == 1:
            return np.bincount(self.codes, values, self.size).astype(np.float64, copy=False)
        width = math.prod(values.shape[1:])
        cells = Coded((self.codes[:, None] * np.intp(width) + np.arange(width)).ravel(), self.size * width)
        return cells.sum(values.ravel()).reshape(self.size, *values.shape[1:])

    def largest(self, values: Real) -> Real:
        tops = np.full(self.size, -math.inf)
        np.maximum.at(tops, self.codes, computed(values))
        return tops

    def spread(self, totals: Real) -> Real:
        return totals.take(self.codes, axis=0)


def _is_one(weights: Real) -> bool:
    return isinstance(weights, float) and weights == 1.0
