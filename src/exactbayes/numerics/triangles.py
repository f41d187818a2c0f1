"""Stacks of matrices held by triangular roots, `root.mT @ root`, which keep twice the digits of the product."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np

from exactbayes.numerics.elementwise import Array, Real, every, quiet, some

SMALL = 1 << 14  # numbers that are cheap to work on in extended precision, where the processor has it


def working_type(size: int) -> Any:
    return np.longdouble if size <= SMALL else np.float64


@quiet
def triangle(columns: Array) -> Array:
    """The upper triangular root of `columns[column, ..., row]`, which are used up.

    This is modified Gram-Schmidt: unlike Householder's method, it keeps light rows among heavy ones in any order.
    """
    slopes = np.zeros((len(columns), len(columns), *columns.shape[1:-1]), columns.dtype)
    squares = np.empty_like(slopes[0])
    for at, column in enumerate(columns):
        later = columns[at:]  # from this one on
        if column.ndim == 1:
            dots = later.dot(column)
            along = dots / (dots[0] or 1)
        else:
            dots = np.einsum("k...r,...r->k...", later, column)
            along = dots / (dots[0] + (dots[0] == 0))
        squares[at], slopes[at, at:] = dots[0], along
        if len(later) > 1:
            later -= along[..., None] * column
    root = (slopes * np.sqrt(squares)[:, None]).astype(np.float64, copy=False)
    return root.transpose(*range(2, root.ndim), 0, 1)


def stacked(*blocks: Array) -> Array:
    """The root of all the rows of some matrices together."""
    batches = {block.shape[:-2] for block in blocks}
    batch = batches.pop() if len(batches) == 1 else np.broadcast_shapes(*batches)
    shape = (blocks[0].shape[-1], *batch, sum(block.shape[-2] for block in blocks))
    columns, start = np.empty(shape, working_type(math.prod(shape))), 0
    for block in blocks:
        columns.transpose(*range(1, len(shape)), 0)[..., start : (start := start + block.shape[-2]), :] = block
    return triangle(columns)


def beside(matrix: Array, column: Real) -> Array:
    """A matrix with one more column."""
    both = np.empty((*np.broadcast(matrix[..., 0], column).shape, matrix.shape[-1] + 1))
    both[..., :-1], both[..., -1] = matrix, column
    return both


@quiet
def cholesky(products: Array, least: float = 0.0) -> Array:
    """The upper root of symmetric matrices. A row is zero where at most `least` of its column's squares is left."""
    root = np.zeros_like(products)
    for at in range(products.shape[-1]):
        rest = products[..., at, at:] - np.vecmat(root[..., :at, at], root[..., :at, at:])
        is_left = rest[..., :1] > least * np.abs(products[..., at, at, None])
        root[..., at, at:] = np.where(is_left, rest / np.sqrt(rest[..., :1]), 0.0)
    return root


@quiet
def solved(root: Array, right: Array) -> Array:
    """The matrix x with `root @ x = right`, for an upper root. It is not finite where that is singular."""
    if root.ndim == 2 and every(diagonal(root)) and every(np.isfinite(root)):
        return np.linalg.solve(root, right)  # the same substitution, since nothing below the diagonal can pivot
    x = right + np.zeros((*root.shape[:-1], 1))
    for at in reversed(range(root.shape[-1])):
        x[..., at, :] /= root[..., at, at, None]
        x[..., :at, :] -= root[..., :at, at, None] * x[..., at, None, :]
    return x


def inverse(root: Array) -> Array:
    """Of an upper or a lower root."""
    identity, below = _layout(root.shape[-1])
    return solved(root.mT, identity).mT if some((np.abs(root) > 0) & below) else solved(root, identity)


@cache
def _layout(width: int) -> tuple[Array, Array]:
    return np.eye(width), np.tri(width, k=-1, dtype=bool)


def diagonal(matrix: Array) -> Array:
    return matrix.diagonal(axis1=-2, axis2=-1)


@quiet
def product(root: Array) -> Array:
    return root.mT @ root


@quiet
def lengths(matrix: Array) -> Array:
    """Of the columns."""
    return np.sqrt(np.vecdot(matrix.mT, matrix.mT))


@quiet
def log_determinant(root: Array) -> Real:
    return np.log(diagonal(root)).sum(axis=-1)


@quiet
def condition_number(sizes: Array, inverted: Array) -> Real:
    """How many times larger a column is than the part of it that the others leave unexplained, at worst.

    `inverted` is the inverse of the columns' root. A solution carries about this many rounding errors.
    """
    return np.fmin((sizes * lengths(inverted.mT)).max(axis=-1, initial=1.0), math.inf)
