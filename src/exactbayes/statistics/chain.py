"""How often each category follows each other, in rows whose order matters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from exactbayes.errors import DataError
from exactbayes.numerics.elementwise import Array, Real, every, real
from exactbayes.statistics.grouping import APART, Coded, Grouping, Whole
from exactbayes.statistics.terms import Column, Term

EMPTY = -1.0  # the first and the last value of no rows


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
        groups = _coded(by, first.shape[:-1])
        links = _linked(first.ravel(), last.ravel(), groups.codes.repeat(len(parts)), groups.size, steps.shape[-1])
        return _shaped(links, steps)

    def scaled(self, factor: Real) -> Chain:
        return self._replace(steps=(self.steps.T * factor).T)


@dataclass(slots=True)
class Transitions(Term):
    """The Chain of `size` categories, NaN where one is missing. A row of weight 3 is three in a row."""

    category: Column
    size: int
    needs_order: ClassVar[bool] = True

    def reduce(self, weights: Real, by: Grouping) -> Chain:
        members = (by.length,) if isinstance(by, Whole) else np.broadcast(self.category, weights).shape
        members = by.codes.shape if isinstance(by, Coded) else members
        values = np.broadcast_to(np.fmin(self.category, self.size), members).ravel()
        groups, width = _coded(by, members), self.size + 1
        steps = np.zeros((*(members if by is APART else () if isinstance(by, Whole) else (groups.size,)), width, width))
        if np.ndim(weights) or weights != 1.0:
            runs = np.broadcast_to(np.where(weights == weights, weights, 1.0), members).ravel()
            if not every(runs == np.floor(runs)):
                raise DataError("in a sequence, a weight is how many times in a row a value occurs: a whole number")
            stays = groups.codes * width * width + values.astype(np.intp) * (width + 1)
            steps += np.bincount(stays, np.maximum(runs - 1, 0.0), steps.size).reshape(steps.shape)
            values = np.where(runs > 0, values, EMPTY)
        return _shaped(_linked(values, values, groups.codes, groups.size, width), steps)


def _coded(by: Grouping, members: tuple[int, ...]) -> Coded:
    if isinstance(by, Coded):
        return by
    length = members[0] if members else 1
    return Coded(np.arange(length), length) if by is APART else Coded(np.zeros(length, dtype=np.intp), 1)


def _linked(first: Array, last: Array, codes: Array, size: int, width: int) -> Chain:
    """The steps from each piece to the next of its group, and the ends of every group."""
    if size > 1 or first.min(initial=0) == EMPTY:
        order = np.flatnonzero(first != EMPTY)
        order = order[np.argsort(codes[order].astype(np.min_scalar_type(size)), kind="stable")]
        first, last, codes = first[order], last[order], codes[order]
    breaks = np.flatnonzero(codes[:-1] != codes[1:])
    cells = (last[:-1] * width + first[1:]).astype(np.intp) + codes[1:] * (width * width)
    cells[breaks] = size * width * width
    steps = np.bincount(cells, minlength=size * width * width + 1)[:-1].reshape(size, width, width)
    ends = np.full((2, size), EMPTY)
    if len(codes):
        heads, tails = np.append(0, breaks + 1), np.append(breaks, -1)
        ends[:, codes[heads]] = first[heads], last[tails]
    return Chain(steps, *ends)


def _shaped(links: Chain, within: Array) -> Chain:
    """The links between pieces together with the steps within them, in the layout of those."""
    first, last = (real(end.reshape(within.shape[:-2])) for end in links[1:])
    return Chain(within + links.steps.reshape(within.shape), first, last)
