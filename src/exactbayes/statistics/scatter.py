"""The means of several columns and their scatter, as a QR factor that merges without squaring the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactbayes.numerics import triangles
from exactbayes.numerics.elementwise import Array, Real, share, sqrt
from exactbayes.statistics.formula import computed
from exactbayes.statistics.grouping import APART, Coded, Grouping, Whole
from exactbayes.statistics.terms import Column, Term

MILD = 30.0  # a condition number whose square still leaves twelve digits


class Scatter(NamedTuple):
    """`root` is the triangular factor of the rows [1, values - pivot].

    Its first row holds the means' distance from the pivot, and the rest the scatter about the means.
    """

    weight: Real
    pivot: Array
    root: Array

    @property
    def centred(self) -> Array:
        """The root of the sums of squares and products about the means."""
        return self.root[..., 1:, 1:]

    @property
    def offset(self) -> Array:
        return share(self.root[..., 0, 1:], self.root[..., 0, :1])

    def minus(self, values: Real) -> Array:
        """means - values, to full precision."""
        return (self.pivot - values) + self.offset

    def about(self, origin: Real) -> Array:
        """The triangular factor of the rows [1, values - origin]."""
        moves = self.root[..., 0, :1] * (self.pivot - origin)
        root = self.root + np.zeros((*moves.shape[:-1], 1, 1))
        root[..., 0, 1:] += moves
        return root

    @staticmethod
    def combine(parts: Sequence[Scatter], by: Grouping) -> Scatter:
        weights = [np.asarray(part.weight)[..., None] for part in parts]
        pivot = _mean([part.minus(0.0) for part in parts], weights, by)
        roots = [part.about(by.spread(pivot)) for part in parts]
        if by is APART:
            root = triangles.stacked(*roots)
        else:
            rows = np.concatenate(roots, axis=-2)
            by_row = Coded(by.codes.repeat(rows.shape[-2]), by.size) if isinstance(by, Coded) else by
            root = _factored(rows.reshape(-1, rows.shape[-1]).T.copy(), by_row)
        return Scatter(sum(by.sum(part.weight) for part in parts), pivot, root)

    def scaled(self, factor: Real) -> Scatter:
        return Scatter(self.weight * factor, self.pivot, (self.root.T * sqrt(factor)).T)


@dataclass(slots=True)
class Comoments(Term):
    """The Scatter of some columns."""

    values: tuple[Column, ...]

    def reduce(self, weights: Real, by: Grouping) -> Scatter:
        given, weights = list(map(computed, self.values)), computed(weights)
        members = np.broadcast(weights, given[0], given[-1])
        shape = (len(given) + 1, *members.shape)
        columns = np.empty(shape, triangles.working_type(math.prod(shape)) if isinstance(by, Whole) else np.float64)
        columns[0] = 1.0
        pivots = [_pivot(values, weights, by) for values in given]
        for at, (values, pivot) in enumerate(zip(given, pivots, strict=True), start=1):
            np.subtract(values, by.spread(pivot), out=columns[at, ...], dtype=columns.dtype)
        if not isinstance(weights, float) or weights != 1.0:
            columns *= np.sqrt(weights, dtype=columns.dtype)
        root = _factored(columns[..., None] if by is APART else columns, by)
        pivot = np.empty((*root.shape[:-2], len(pivots)))
        for at, value in enumerate(pivots):
            pivot[..., at] = value
        return Scatter(by.sum(weights), pivot, root)


def _pivot(values: Column, weights: Real, by: Grouping) -> Real:
    """A value among each group's own, so that taking it off loses nothing."""
    if by is APART or isinstance(values, float):
        return values if not isinstance(by, Coded) else np.full(by.size, values)
    if isinstance(by, Whole) and isinstance(weights, float) and by.length:
        return values[0]
    return _mean([values], [weights], by)


def _mean(parts: Sequence[Real], weights: Sequence[Real], by: Grouping) -> Real:
    """Found twice over, so that a column that never varies leaves exactly nothing."""
    total, mean = sum(by.sum(weight) for weight in weights), None
    for _ in range(2):
        gaps = parts if mean is None else [part - by.spread(mean) for part in parts]
        step = share(sum(by.sum(gap * weight) for gap, weight in zip(gaps, weights, strict=True)), total)
        mean = step if mean is None else mean + step
    return mean


def _factored(columns: Array, by: Grouping) -> Array:
    if isinstance(by, Coded):
        return _by_group(columns, by)
    if columns.ndim == 2 and columns.size > triangles.SMALL:
        root = triangles.cholesky(_products(columns))  # several times faster, where it is safe
        if triangles.condition_number(triangles.lengths(root), triangles.inverse(root)) < MILD:
            return root
    return triangles.triangle(columns)


def _products(columns: Array) -> Array:
    """The upper half of `columns @ columns.T`. BLAS is twice as slow on few columns if it sees the symmetry."""
    products = np.zeros((len(columns), len(columns)))
    products[:, 1:], products[0, 0] = columns.dot(columns[1:].T), columns[0].dot(columns[0])  # @ holds the GIL
    return products


def _by_group(columns: Array, by: Coded) -> Array:
    """As `triangles.triangle`, for rows whose groups are mixed together."""
    root = np.zeros((by.size, len(columns), len(columns)))
    for at, column in enumerate(columns):
        squares = by.sum(column, column)
        root[:, at, at] = length = np.sqrt(squares)
        for later in range(at + 1, len(columns)):
            slope = share(by.sum(column, columns[later]), squares)
            root[:, at, later] = slope * length
            columns[later] -= by.spread(slope) * column
    return root
