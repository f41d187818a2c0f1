"""Terms: what one observation contributes, and how contributions add up.

A model states its terms with operators and `Math`, so one statement runs on floats, on NumPy arrays and as an
engine's expressions. A term reduces rows to a state. A state is a plain total (a float or an array, which add) or a
NamedTuple with `combine` and `scaled`. Groups lie along the first axis of every array in a state.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np

from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Real, real, share, where
from exactbayes.statistics.formula import computed, stored
from exactbayes.statistics.grouping import Coded, Grouping, Whole

Column: TypeAlias = Any  # a float, an array, or an engine's expression


class Math(Protocol):
    """The functions that every source has."""

    def log(self, x: Column, /) -> Column: ...
    def log1p(self, x: Column, /) -> Column: ...
    def exp(self, x: Column, /) -> Column: ...
    def sqrt(self, x: Column, /) -> Column: ...
    def cos(self, x: Column, /) -> Column: ...
    def sin(self, x: Column, /) -> Column: ...


class Term:
    # Costly terms serve only the evidence and the notes, so sources put them off or tally rows first.
    costly: ClassVar[bool] = False
    needs_order: ClassVar[bool] = False

    def reduce(self, weights: Real, by: Grouping) -> Any:
        """The state of each group, from rows held as floats or NumPy arrays."""
        raise NotImplementedError


Terms: TypeAlias = dict[str, Term]


@dataclass(slots=True)
class Sum(Term):
    value: Column

    def reduce(self, weights: Real, by: Grouping) -> Real:
        return by.sum(self.value, weights)


class CostlySum(Sum):
    """A total that only the evidence needs."""

    costly = True


class FineSum(Sum):
    """A total that is right to its last digit, for a model that takes a small difference of totals.

    A running total of rounded data errs the same way at every step, so this one runs about each group's mean.
    """

    def reduce(self, weights: Real, by: Grouping) -> Real:
        values = self.value if isinstance(weights, float) and weights == 1 else computed(self.value * weights)
        if not isinstance(by, Coded) or isinstance(values, float):
            return by.sum(values)
        mean = share(by.sum(values), by.members)
        return mean * by.members + by.sum(values - by.spread(mean))


@dataclass(slots=True)
class Occurrences(Term):
    """How often each of `size` categories occurs, along the state's last axis."""

    category: Column
    size: int

    def reduce(self, weights: Real, by: Grouping) -> Real:
        category = np.asarray(stored(self.category))
        category = category.astype(np.intp) if category.dtype.kind == "f" else category
        if isinstance(by, Coded):
            cells = Coded(by.codes * np.intp(self.size) + category, by.size * self.size)
            return cells.sum(weights).reshape(by.size, self.size)
        if isinstance(by, Whole):
            return Coded(np.broadcast_to(category, by.length), self.size).sum(weights)
        return (category[..., None] == np.arange(self.size)) * np.asarray(weights)[..., None]


class Maximum(NamedTuple):
    value: Real

    @staticmethod
    def combine(parts: Sequence[Maximum], by: Grouping) -> Maximum:
        return Maximum(by.largest(real(np.maximum.reduce(np.broadcast_arrays(*(p.value for p in parts))))))

    def scaled(self, factor: Real) -> Maximum:
        raise UsageError("this model keeps the largest value it has seen, which cannot fade or be reweighted")


@dataclass(slots=True)
class Largest(Term):
    value: Column

    def reduce(self, weights: Real, by: Grouping) -> Maximum:
        counted = weights > 0
        return Maximum(by.largest(self.value if counted is True else where(counted, self.value, -math.inf)))
