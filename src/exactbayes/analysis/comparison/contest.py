"""Which of several independent arms is best, and what each choice loses, by integration.

P(best) is the integral of an arm's density times its rivals' tail areas. `bells` settles most contests quickly. The
rest, of any arms at all, share adaptive panels here.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from exactbayes.analysis.comparison import bells
from exactbayes.analysis.comparison.lineup import Lineup
from exactbayes.distributions import Distribution
from exactbayes.distributions.expectation import likely_counts
from exactbayes.distributions.mixture import log_density_parts
from exactbayes.distributions.product import landmark_arrays
from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, Real, quiet, some
from exactbayes.numerics.parallel import in_blocks
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.quadrature import Grid, integrate
from exactbayes.numerics.rules import gauss

CELLS = 1_024  # arms times experiments in one block


@quiet
def contest(stacks: Sequence[Distribution], shape: tuple[int, ...], sign: float) -> Array:
    """P(best) and the expected loss. Best is largest for a sign of 1, and least for -1.

    `stacks` is one distribution of all the arms or else one for each. Their shape is (arms,) or (arms, experiments).
    """
    ends_vary = np.ndarray in [type(end) for stack in stacks for end in stack.support]
    if stacks[0].batch_shape == shape and stacks[0].has_one_peak and not ends_vary:
        scores = bells.contest(stacks[0], sign)
    else:
        scores = np.full((2, *shape), math.nan)
    if some(unsettled := np.isnan(scores[0, 0])):
        columns, block = np.flatnonzero(unsettled), 1 if ends_vary else max(1, CELLS // shape[0])
        parts = in_blocks(lambda part: _scores(Lineup.of(stacks, shape, columns[part]), sign), len(columns), block)
        scores[..., unsettled] = np.concatenate(parts, axis=-1)
    np.minimum(scores[0], 1.0, out=scores[0])
    return np.maximum(scores, 0.0, out=scores)


def _scores(arms: Lineup, sign: float) -> Array:
    means = sign * arms.each(lambda stack: stack._mean())[:, 0]
    has_means = np.isfinite(means.sum(axis=0))
    origin = sign * np.where(has_means, means.max(axis=0), 0.0)  # near the best, so that little cancels
    chance, winning, own = _by_parts(arms, sign, origin, has_means)
    unbounded = np.where(means == math.inf, math.nan, math.inf)
    return np.array([chance, np.where(has_means, sign * (winning.sum(axis=0) - own), unbounded)])


def _sums(grid: Grid, densities: Array, wins: Array, origin: Array) -> Array:
    """For each arm: its chance of winning, and its first moment about the origin, when it wins and in all."""
    gap = grid.points.minus(origin)
    return np.array([grid.integral(wins), grid.integral(wins * gap), grid.integral(densities * gap)])


def _by_parts(arms: Lineup, sign: float, origin: Array, has_means: Array) -> Array:
    """Cut the line at every atom and every end of a support, and add up the atoms and the pieces."""
    atoms = _distinct([likely_counts(x) if x.is_whole else x._atoms() for x in arms.stacks])
    sums = _on_atoms(arms, sign, origin, atoms) if len(atoms) else np.zeros((3, arms.size, arms.width))
    if not all(stack.is_whole for stack in arms.stacks):
        for lower, upper in pairwise(_distinct([atoms, *(stack.support for stack in arms.stacks)]).tolist()):
            sums += _on_piece(arms, sign, origin, has_means, Range(lower, upper))
    if not np.all(np.abs(sums[0].sum(axis=0) - 1) < 1e-8):
        raise AccuracyError("the chances of being best do not add up to one; an arm's density may be too rough")
    return sums


def _distinct(lists: list[Any]) -> Array:
    return np.unique(np.concatenate([np.ravel(value) for values in lists for value in (*values, ())]))


def _areas(arms: Lineup, x: Real) -> tuple[Array, Array, Array]:
    """Each arm's probability below x, at it and above it."""
    shape = (*np.shape(x)[:-3], 1, 1, arms.width)
    at = arms.each(lambda stack: np.exp(stack._inside(stack._logpmf, x)), shape)
    tails = zip(*(stack._bounded_tails(x) for stack in arms.stacks), strict=True)
    below, above = (arms.joined(side, shape) for side in tails)
    return np.maximum(below - at, 0.0), at, above


def _on_atoms(arms: Lineup, sign: float, origin: Array, atoms: Array) -> Array:
    """A tie is shared equally, as if each atom were a very narrow uniform."""
    x = atoms[:, None, None, None]
    below, at, above = _areas(arms, x)
    rule = gauss(arms.size // 2 + 3)
    worse = below if sign > 0 else above
    shares = (bells.wins(at, worse + node * at) for node in rule.nodes)
    wins = sum(weight * share for weight, share in zip(rule.weights, shares, strict=True))
    return np.array([wins, wins * (x - origin), at * (x - origin)]).sum(axis=(1, 3))


def _on_piece(arms: Lineup, sign: float, origin: Array, has_means: Array, piece: Range) -> Array:
    (under, at_start, _), (_, at_end, over) = (_areas(arms, np.float64(end)) for end in piece)
    under, over = under + at_start, over + at_end
    mass = np.where(under + over < 1 - 1e-15, 1 - under - over, 0.0)
    if not mass.any():
        return np.zeros((3, arms.size, arms.width))

    def log_density(at: Points) -> tuple[Real, Real]:
        levels, changes = zip(*(log_density_parts(stack, at) for stack in arms.stacks), strict=True)
        return arms.joined(levels, (1, *at.anchor.shape)), arms.joined(changes, at.offset.shape)

    def curves(grid: Grid) -> tuple[Array, Array]:
        densities = np.where(mass > 0, np.fmax(mass * grid.values, 0.0), 0.0)
        beaten = under + np.fmax(mass * grid.cdf(), 0.0) if sign > 0 else over + np.fmax(mass * grid.sf(), 0.0)
        return densities, bells.wins(densities, beaten)

    def derived(grid: Grid) -> Array:
        densities, wins = curves(grid)
        moments = densities * np.square(grid.points.minus(origin))
        moments = np.sqrt(moments * densities + np.square(densities * spread))
        moments = np.where(has_means, np.fmax(moments / grid.integral(moments)[:, None], 0.0), 0.0)
        return np.stack([wins.sum(axis=1), moments.mean(axis=1)], axis=1)

    centres, widths = landmark_arrays(arms.landmarks(), arms.width)
    spread = np.fmax.reduce(widths)
    _, grid = integrate(log_density, piece, centres, widths, derived)
    if grid.diverges.any():
        raise AccuracyError("an arm's tails are too heavy to integrate to the promised digits")
    return _sums(grid, *curves(grid), origin)
