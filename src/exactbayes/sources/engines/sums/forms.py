"""Each term as an engine computes it, once for all engines.

A form notes its aggregates on a Query, and returns the function that makes the term's state from the Cells.
To give a new term a form, register one function here. A term with none is reduced from rows, on frames and files.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import singledispatch
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np

from exactbayes.numerics.elementwise import Array, share
from exactbayes.numerics.special import LOG_TWO_PI, STIRLING_FROM, deviance, log_poisson_peak, stirling_remainder
from exactbayes.sources.engines.sums.query import MOST_LOSS, Cells, Query, times
from exactbayes.statistics import Column, CountFit, FineSum, Fit, Largest, Moments, Occurrences, Spread, Sum, Term
from exactbayes.statistics.terms import Maximum

Finish: TypeAlias = Callable[[Cells], Any]
NOISE = 1e-13  # a difference this small, beside what was subtracted, is zero
LEAST_RATE = 1e-100  # stands for a rate of zero, which has no log


@singledispatch
def form(term: Term, query: Query) -> Finish:
    raise NotImplementedError


def has_form(term: Term) -> bool:
    return form.dispatch(type(term)) is not form.dispatch(Term)


@form.register
def _sum(term: Sum, query: Query) -> Finish:
    total = query.sum(term.value)
    return lambda cells: cells[total]


@form.register
def _fine_sum(term: FineSum, query: Query) -> Finish:
    if not isinstance(term.value, nw.Expr):
        return _sum(term, query)
    near, pivot = query.pivot(term.value, 1.0)
    weight, rest = query.sum(1.0), query.sum(term.value - near)

    def finish(cells: Cells) -> Array:
        main = np.where(cells[weight] > 0, cells[pivot] * cells[weight], 0.0)
        cells.require(np.abs(cells[rest]) * cells.rows <= 10 * np.abs(main + cells[rest]))
        return main + cells[rest]

    return finish


@form.register
def _occurrences(term: Occurrences, query: Query) -> Finish:
    category = query.column(term.category)
    totals = [query.sum(nw.when(category == at).then(1.0)) for at in range(term.size)]
    return lambda cells: np.column_stack([cells[total] for total in totals])


@form.register
def _largest(term: Largest, query: Query) -> Finish:
    largest = query.largest(term.value)
    return lambda cells: Maximum(np.fmax(cells[largest], -math.inf))


@form.register
def _moments(term: Moments, query: Query) -> Finish:
    near, pivot = query.pivot(term.value * term.weight, term.weight)
    gap = query.column(term.value) - near
    first = times(gap, term.weight)
    cubed = first * gap * gap if term.noise is None else math.nan
    totals = [query.sum(x) for x in (term.weight, first, first * gap, cubed, term.squares)]
    leaning = query.sum(times(gap, term.squares))

    def finish(cells: Cells) -> Spread:
        weight, gaps, squares, cubes, within = (cells[total] for total in totals)
        offset, centre = share(gaps, weight), np.where(weight > 0, cells[pivot], 0.0)
        several = cells.rows > 1
        cubes = cubes - 3 * offset * squares + 2 * gaps * offset**2 + 3 * (cells[leaning] - offset * within)
        between = cells.subtract(squares * several, gaps * offset * several)
        between[between < NOISE * squares] = 0.0
        cells.require(several | (np.abs(offset) <= MOST_LOSS * np.abs(centre + offset)))
        return Spread(weight, centre, offset, between + within, cubes * (between > 0))

    return finish


@form.register
def _count_fit(term: CountFit, query: Query) -> Finish:
    size = sum(term.counts) if term.exposure is None else term.exposure
    peak: Any = sum(_log_poisson_peak(count) for count in term.counts)
    if term.exposure is None:
        peak -= _log_poisson_peak(size, sum(x for x in term.counts if not isinstance(x, nw.Expr)) % 1)
    totals = [query.sum(x) for x in (size, _where_any(size, 1.0), peak)]
    finishes = [_misfit(count, size, query) for count in term.counts]

    def finish(cells: Cells) -> Fit:
        sizes, rows, peaks = (cells[total] for total in totals)
        seen, deviances, squares = zip(*(misfit(cells, sizes) for misfit in finishes), strict=True)
        return Fit(seen, sizes, rows, peaks - sum(deviances), squares)

    return finish


def _misfit(given: Column, size: Column, query: Query) -> Callable[[Cells, Array], tuple[Array, ...]]:
    """One column of counts: its total, and its deviance and squares about each group's own rate."""
    near, pivot = query.pivot(given, size)
    count, expected = query.column(given), query.shared(near.clip(lower_bound=LEAST_RATE) * query.column(size))
    gap, lost = count - expected, nw.when(count > 0).then(_deviance(count, expected)).otherwise(expected)
    totals = [query.sum(x) for x in (given, lost, _where_any(size, gap * gap / size))]

    def finish(cells: Cells, sizes: Array) -> tuple[Array, ...]:
        seen, deviances, squares = (cells[total] for total in totals)
        foreseen = sizes * np.fmax(cells[pivot], LEAST_RATE)
        varies = (seen > 0) & (cells.rows > 1)
        deviances = cells.subtract(deviances * varies, deviance(seen, foreseen) * varies, scale=1.0)
        return seen, deviances, np.maximum(squares - share((seen - foreseen) ** 2, sizes), 0.0) * varies

    return finish


def _where_any(size: Column, value: Column) -> Column:
    return nw.when(size > 0).then(value) if isinstance(size, nw.Expr) else value if size > 0 else 0.0


def _deviance(count: nw.Expr, expected: nw.Expr) -> nw.Expr:
    """Near its zero, by Loader's series: PostgreSQL's log is right to only 15 places."""
    gap, ratio = count - expected, expected / count
    lean = gap / (count + expected)
    square = lean * lean
    series = gap * lean + 2 * count * lean * square * (1 / 3 + square * (1 / 5 + square / 7))
    return nw.when(square < 1e-4).then(series).otherwise(count * (ratio - 1 - ratio.log()))


def _log_poisson_peak(count: Column, fraction: float = 0.0) -> Column:
    """Of a whole number plus `fraction`. Engines share no log-gamma, so those below Stirling's series are looked up."""
    if not isinstance(count, nw.Expr):
        return log_poisson_peak(float(count))

    def looked_up(start: int, stop: int) -> nw.Expr:
        if stop - start == 1:
            return nw.lit(log_poisson_peak(float(start + fraction)))
        middle = (start + stop) // 2
        is_lower = count < middle + fraction - 0.5
        return nw.when(is_lower).then(looked_up(start, middle)).otherwise(looked_up(middle, stop))

    large = -0.5 * (LOG_TWO_PI + count.log()) - stirling_remainder(count)
    is_small = count < STIRLING_FROM + fraction - 0.5
    return nw.when(is_small).then(looked_up(0, int(STIRLING_FROM))).otherwise(large)
