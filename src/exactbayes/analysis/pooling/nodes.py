"""A hierarchy's posterior as a finite set of weighted priors.

Every answer costs in proportion to their number, so the rows that resolved the posterior are first condensed into a
few that average any smooth answer as well. Along each row the mean then takes equal steps.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from exactbayes.analysis.pooling.landscape import Landscape
from exactbayes.analysis.pooling.rows import TOLERANCE, Rows, rows_at
from exactbayes.analysis.pooling.spreads import Quadrature
from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.on_use import special
from exactbayes.numerics.parallel import small_products

OUTLIER_ROWS = 48  # which an outlying group needs: it moves by up to 1.4 of its sds for each sd of the spread
MOST_ROWS = 400
MOST_IN_A_ROW = 20_000


class Nodes(NamedTuple):
    """Priors with weights that sum to one."""

    priors: Any
    weights: Array
    unresolved: float  # the error in a tail area, from rows that needed more nodes than they may have


@quiet
def condensed(quadrature: Quadrature, power: int, below: float = math.inf) -> Rows:
    """The rows, with a few in place of all those whose place is `below` some limit.

    The few are the Gauss rule of the spread's own posterior, for answers that are smooth in a `power` of the place.
    One group's answers are smooth in its square, and that rule has no row near a spread of zero, where rows are costly.
    """
    land, rows = quadrature.landscape, quadrature.rows
    places, logs = land.place(rows.spread), rows.log_share + quadrature.leverage(rows.spread)
    chosen = (places < below) & (logs > math.log(quadrature.tolerance) - 10)
    if np.count_nonzero(chosen) < 2:
        return rows
    log_total = np.logaddexp.reduce(logs[chosen])
    few, weights = _smallest_rule(places[chosen], np.exp(logs[chosen] - log_total), power)
    spreads = land.spread_at(few)
    log_shares = np.log(weights) + log_total - quadrature.leverage(spreads)
    found = rows_at(land, spreads, lambda _: log_shares + quadrature.leverage(spreads), quadrature.tolerance)
    return Rows.joined([found._replace(log_width=log_shares - found.log_mass), rows.chosen(places >= below)])


def _smallest_rule(places: Array, weights: Array, power: int) -> tuple[Array, Array]:
    """Few places that give the same average of some curves that are as sharp as any answer.

    Each curve is like a density at some distance from the population's mean, as the spread grows.
    """
    distances = np.exp(np.arange(-1.0, places.max() + 1, 0.5))[:, None]

    def averages(at: Array, shares: Array) -> Array:
        return np.exp(-np.square(distances / np.cosh(at))) @ shares

    exact = averages(places, weights)
    fewest = min(2 + int(150 * places.max()), OUTLIER_ROWS)  # no group moves far while the spread is tiny
    with small_products():
        for values, shares in _gauss_rules(np.log1p((places / 2) ** power), weights, fewest):  # a log draws in the tail
            few = 2 * np.expm1(values) ** (1 / power)
            if np.abs(averages(few, shares) - exact).max() < 20 * TOLERANCE:
                return few, shares
    return places, weights


def _gauss_rules(values: Array, weights: Array, size: int) -> Iterator[tuple[Array, Array]]:
    """`size` values with weights, then ever more. Each n average the polynomials below degree 2n as the given ones do.

    They are the eigenvalues of multiplying by the value, among the orthogonal polynomials (Golub and Welsch, 1969).
    """
    basis = np.zeros((min(len(values), MOST_ROWS), len(values)))
    basis[0] = np.sqrt(weights)
    for degree in range(1, len(basis)):
        lower = basis[:degree]
        if degree == size:
            roots, vectors = np.linalg.eigh((lower * values) @ lower.T)
            yield np.clip(roots, values.min(), values.max()), np.square(vectors[0])
            size += size // 4 + 1
        higher = values * lower[-1]
        for _ in range(2):  # the second removes what rounding left of the lower degrees
            higher -= lower.dot(higher).dot(lower)
        basis[degree] = higher / math.sqrt(higher.dot(higher))


@quiet
def nodes_along(quadrature: Quadrature, rows: Rows, *, fine: bool) -> Nodes:
    """Enough nodes to average what varies slowly with the mean, such as a group's moments or its rank.

    `fine` nodes also lie closer than the spread, without which the mixture of their priors would be lumpy.
    """
    land, log_tolerance = quadrature.landscape, math.log(quadrature.tolerance)
    rows = rows.chosen(rows.log_share + quadrature.leverage(rows.spread) > log_tolerance + 1)
    length = rows.stop - rows.start
    wanted = coarse = length * rows.pace
    if fine:
        depth = np.clip(rows.log_share - log_tolerance, 0.0, -math.log(TOLERANCE)) - math.log(10)
        wanted = np.hypot(coarse, length * _blending_pace(land, rows, np.maximum(depth, 0.0)))
    allowed = np.maximum(MOST_IN_A_ROW, coarse)
    counts = np.ceil(np.clip(wanted, 2, allowed)).astype(np.intp)
    # The tail areas of a row that is short of nodes err by about the weight of one node.
    unresolved = float(np.sum(10 * np.exp(rows.log_share) / counts, where=wanted > allowed))
    # A row with long tails and a sharp shoulder needs more nodes than its spectrum suggests.
    for finer, slack in ((1, 1e-10), (2, 1e-9)):
        offsets, spreads, log_steps = _evenly_spaced(rows, finer * counts)
        logs = land.log_density(offsets, spreads) + log_steps
        if abs(np.exp(logs).sum() - 1) < slack:
            kept = logs + quadrature.leverage(spreads) > log_tolerance - math.log(10)
            return Nodes(land.priors(offsets[kept], spreads[kept]), special.softmax(logs[kept]), unresolved)
    raise AccuracyError("the hierarchy's quadrature failed its check; give smoother hyperpriors")


def _blending_pace(land: Landscape, rows: Rows, depth: Array) -> Array:
    """The steps for each unit of offset at which a row's priors blend to within exp(-depth)."""
    whole, offsets = land.population.range, np.linspace(rows.start, rows.stop, 17)
    at, speeds = land.means(offsets)
    speeds = speeds * land.within.stretch(at.x) / whole.stretch(at.x)  # along the line on which the spread is an sd
    skew = (depth / math.pi**2) ** 2 * whole.has_lower  # a wide Beta or Gamma has a sharp shoulder
    fastest = np.fmax.reduce(np.broadcast_to(speeds, offsets.shape))
    return fastest * np.sqrt(depth / (2 * math.pi**2 * rows.spread**2) + skew)


def _evenly_spaced(rows: Rows, counts: Array) -> tuple[Array, Array, Array]:
    """So many nodes along each row: their offsets, their spreads, and the log of the area that each stands for."""
    row = np.repeat(np.arange(len(counts)), counts)
    steps = ((rows.stop - rows.start) / counts)[row]
    position = np.arange(len(row)) - (counts.cumsum() - counts)[row]
    return rows.start[row] + steps * (position + 0.5), rows.spread[row], np.log(steps) + rows.log_width[row]
