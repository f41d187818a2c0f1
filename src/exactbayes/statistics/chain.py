"""How often each category follows each other, in rows whose order matters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from exactbayes.errors import DataError
from exactbayes.numerics.elementwise import Array, Real, every, real
from exactbayes.statistics.formula import computed, stored
from exactbayes.statistics.grouping import APART, Coded, Grouping, Whole
from exactbayes.statistics.terms import Column, Occurrences, Term

EMPTY = -1  # the first and the last value of no rows


class Chain(NamedTuple):
    """A missing value is one more category, the last, so that nothing is joined across it."""

    steps: Array  # [from, to]
    first: Real
    last: Real

    @property
    def transitions(self) -> Array:
        return self.steps[..., :-1, :-1]

    @property
    def starts(self) -> Array:
        """How often each category opened the sequence, or followed a missing value."""
        after_gap = self.steps[..., -1, :-1]
        return after_gap + (np.asarray(self.first)[..., None] == np.arange(after_gap.shape[-1]))

    @staticmethod
    def combine(parts: Sequence[Chain], by: Grouping) -> Chain:
        steps = by.sum(sum(part.steps for part in parts))
        first, last = (np.stack(ends, axis=-1) for ends in zip(*(part[1:] for part in parts), strict=True))
        links = _linked(first, last, by, steps.shape[-1])
        return links._replace(steps=links.steps + steps)

    def scaled(self, factor: Real) -> Chain:
        return self._replace(steps=(self.steps.T * factor).T)


@dataclass(slots=True)
class Transitions(Term):
    """The Chain of `size` categories, NaN where one is missing. A row of weight 3 is three in a row."""

    category: Column
    size: int
    needs_order: ClassVar[bool] = True

    def reduce(self, weights: Real, by: Grouping) -> Chain:
        width = self.size + 1
        values, weights = np.asarray(stored(self.category)), computed(weights)
        values = np.fmin(values, self.size).astype(np.intp) if values.dtype.kind == "f" else values
        values = np.broadcast_to(values, _members(by, np.broadcast(values, weights).shape))
        if isinstance(weights, float) and weights == 1.0:
            return _linked(values[..., None], values[..., None], by, width)
        runs = np.where(weights == weights, weights, 1.0)
        if not every(runs == np.floor(runs)):
            raise DataError("in a sequence, a weight is how many times in a row a value occurs: a whole number")
        stays = Occurrences(values, width).reduce(real(np.maximum(runs - 1, 0.0)), by)
        ends = np.where(runs > 0, values.astype(np.intp), EMPTY)[..., None]
        links = _linked(ends, ends, by, width)
        return links._replace(steps=links.steps + stays[..., None] * np.eye(width))


def _members(by: Grouping, given: tuple[int, ...]) -> tuple[int, ...]:
    return (by.length,) if isinstance(by, Whole) else by.codes.shape if isinstance(by, Coded) else given


def _linked(first: Array, last: Array, by: Grouping, width: int) -> Chain:
    """The steps from each piece to the next in its group. A member's pieces lie along the last axis."""
    if by is APART and first.ndim > 1:
        by = Coded(np.arange(len(first)), len(first))
    if isinstance(by, Coded):
        return _linked_by_group(first.ravel(), last.ravel(), by.codes.repeat(first.shape[-1]), by.size, width)
    first, last = first.ravel(), last.ravel()
    if first.min(initial=0) == EMPTY:
        first, last = first[first != EMPTY], last[last != EMPTY]
    seen = int(max(first.max(initial=0), last.max(initial=0))) + 1  # seldom the last, which stands for a gap
    kind, steps = np.min_scalar_type(seen * seen), np.zeros((width, width))
    cells = last[:-1].astype(kind, copy=False) * kind.type(seen)
    cells += first[1:].astype(kind, copy=False)
    steps[:seen, :seen] = Coded(cells, seen * seen).members.reshape(seen, seen)
    return Chain(steps, *map(float, (first[0], last[-1]) if len(first) else (EMPTY, EMPTY)))


def _linked_by_group(first: Array, last: Array, codes: Array, size: int, width: int) -> Chain:
    order = np.flatnonzero(first != EMPTY)
    order = order[np.argsort(codes[order].astype(np.min_scalar_type(size)), kind="stable")]
    first, last, codes = (values[order].astype(np.intp) for values in (first, last, codes))
    is_first, is_last = np.diff(codes, prepend=-1) != 0, np.diff(codes, append=-1) != 0
    cells = ((codes[1:] * width + last[:-1]) * width + first[1:])[~is_first[1:]]
    ends = np.full((2, size), float(EMPTY))
    ends[:, codes[is_first]] = first[is_first], last[is_last]
    return Chain(Coded(cells, size * width * width).members.reshape(size, width, width), *ends)
