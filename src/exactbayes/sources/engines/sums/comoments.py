"""A QR factor from an engine's sums of products.

Products square the columns' condition number. Where that costs digits, the query runs again on combinations of
the columns that the last run found to be nearly uncorrelated. Where that does not help either, it is refused.
"""

from __future__ import annotations

import operator
from functools import reduce
from itertools import combinations_with_replacement
from typing import NamedTuple

import narwhals as nw
import numpy as np

from exactbayes.numerics import triangles
from exactbayes.numerics.elementwise import Array, share
from exactbayes.sources.engines.sums.forms import Finish, form
from exactbayes.sources.engines.sums.query import MOST_LOSS, Cells, NeedsRowsError, Query
from exactbayes.statistics import Column, Comoments, Scatter

MOST_COLUMNS = 64  # a query has a sum for every pair
MOST_RUNS = 4
LEAST_LEFT = 1e-11  # of a column's squares, once those before it are taken out: less may be rounding
ROUNDING = 1e-15  # of a column's size
HARMLESS = 10.0  # a condition number that no other combination would much improve
TOO_FINE = (1e8, 1e12)  # condition numbers that combining in doubles blurs; beyond them, columns are collinear


class Basis(NamedTuple):
    """The combinations to sum: the columns times `matrix`, which is upper triangular with ones on its diagonal."""

    matrix: Array
    run: int = 1


@form.register
def _comoments(term: Comoments, query: Query) -> Finish:
    if len(term.values) > MOST_COLUMNS:
        raise NeedsRowsError(f"an engine takes at most {MOST_COLUMNS} columns; bring the rows into a frame or a file")
    basis = query.lesson or Basis(np.eye(len(term.values)))
    nears, pivots = zip(*(query.pivot(value, 1.0) for value in term.values), strict=True)
    gaps = [query.column(value) - near for value, near in zip(term.values, nears, strict=True)]
    columns: list[Column] = [1.0, *(query.shared(_combined(gaps, factors)) for factors in basis.matrix.T.tolist())]
    totals = [query.sum(one * other) for one, other in combinations_with_replacement(columns, 2)]
    counted = query.count()

    def finish(cells: Cells) -> Scatter:
        products = _symmetric(np.column_stack([cells[total] for total in totals]), len(columns))
        weight, pivot = products[:, 0, 0], np.nan_to_num(np.column_stack([cells[total] for total in pivots]))
        combined = triangles.cholesky(products, LEAST_LEFT)
        root = combined.copy()
        root[..., 1:] = combined[..., 1:] @ triangles.inverse(basis.matrix)
        found = Scatter(weight, pivot, root)
        condition = _condition(combined, products, found, cells[counted])
        sound = condition**2 * np.sqrt(cells.rows) <= np.maximum(MOST_LOSS, HARMLESS**2 * np.sqrt(cells.rows))
        cells.require(sound)
        if not sound.all():
            cells.retry = lambda: _better(basis, combined[:, 1:, 1:], found.centred[~sound])
        elif basis.run > 1:
            _require_not_too_fine(found.centred)
        return found

    return finish


def _combined(gaps: list[nw.Expr], factors: list[float]) -> nw.Expr:
    parts = (gap * nw.lit(factor, nw.Float64) for gap, factor in zip(gaps, factors, strict=True) if factor)
    return reduce(operator.add, parts)


def _symmetric(upper: Array, width: int) -> Array:
    matrices = np.empty((len(upper), width, width))
    rows, columns = np.triu_indices(width)
    matrices[:, rows, columns] = matrices[:, columns, rows] = upper
    return matrices


def _condition(root: Array, products: Array, found: Scatter, rows: Array) -> Array:
    """Of the columns that have anything left. It is infinite unless the others can be trusted to have nothing."""
    is_spent, squares = triangles.diagonal(root) == 0, triangles.diagonal(products)
    must_be_spent = (~is_spent).cumsum(axis=-1) >= rows[:, None]
    is_rounding = squares * LEAST_LEFT <= (ROUNDING * triangles.lengths(found.about(0.0))) ** 2
    rest = np.where(is_spent[:, None, :], np.eye(root.shape[-1]), root)
    condition = triangles.condition_number(triangles.lengths(rest), triangles.inverse(rest))
    return np.where((~is_spent | must_be_spent | is_rounding).all(axis=-1), condition, np.inf)


def _better(basis: Basis, combined: Array, unsound: Array) -> Basis:
    """The combinations that are uncorrelated over all the groups together."""
    pooled = triangles.triangle(combined.reshape(-1, combined.shape[-1]).T.copy())
    sizes, left = triangles.lengths(pooled), triangles.diagonal(pooled)
    if basis.run == MOST_RUNS or (sizes <= HARMLESS * left).all():
        raise _refusal(unsound)
    slopes = np.triu(share(pooled, np.where(left > ROUNDING * sizes, left, 0.0)[:, None]), 1)
    return Basis(basis.matrix @ triangles.inverse(slopes + np.eye(len(left))), basis.run + 1)


def _require_not_too_fine(roots: Array) -> None:
    condition = _own_condition(roots)
    if (blurred := (condition > TOO_FINE[0]) & (condition < TOO_FINE[1])).any():
        raise _refusal(roots[blurred])


def _own_condition(roots: Array) -> Array:
    return triangles.condition_number(triangles.lengths(roots), triangles.inverse(roots))


def _refusal(roots: Array) -> NeedsRowsError:
    return NeedsRowsError(
        f"the columns are too ill-conditioned, in all the rows or in some group, for an engine's sums of products"
        f" (condition number {_own_condition(roots).max():.1g}). Drop or combine those that are nearly collinear,"
        " or bring the rows into a frame or a file"
    )
