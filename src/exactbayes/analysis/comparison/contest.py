"""Which of several independent arms is best, and what each choice loses, by integration.

All arms share one set of nodes. Each arm's tail areas at the nodes come from the rule's integration matrix, so no
incomplete beta or gamma is called, and P(best) is the integral of a density times its rivals' tails.
"""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

import numpy as np

from exactbayes.analysis.comparison.lineup import Lineup
from exactbayes.distributions.expectation import likely_counts
from exactbayes.distributions.mixture import log_density_parts
from exactbayes.distributions.product import landmark_arrays
from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, Real, every, some
from exactbayes.numerics.parallel import in_blocks
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.quadrature import Grid, integrate
from exactbayes.numerics.rules import gauss

CELLS = 1_024  # arms times experiments in one block


def contest(arms: Lineup, sign: float) -> Array:
    """P(best) and the expected loss, each with a row for each arm. Best is largest for a sign of 1, least for -1."""
    parts = in_blocks(lambda part: _block(arms[part], sign), arms.width, max(1, CELLS // arms.height))
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def _block(arms: Lineup, sign: float) -> Array:
    means = sign * arms.each(lambda stack: stack._mean())[:, 0]
    has_means = np.isfinite(np.add.reduce(means))
    origin = sign * np.where(has_means, np.maximum.reduce(means), 0.0)  # near the best, so that little cancels
    supports = [stack.support for stack in arms.stacks]
    if any(isinstance(end, np.ndarray) for support in supports for end in support):
        if arms.width > 1:
            return np.concatenate([_block(arms[at : at + 1], sign) for at in range(arms.width)], axis=-1)
    elif supports.count(supports[0]) == len(supports) and (bells := arms.bell_grid(supports[0], for_most=True)):
        grid, resolved = bells
        sums = _sums(grid, grid.values, _wins(grid.values, grid.cdf() if sign > 0 else grid.sf()), origin)
        totals = np.add.reduce(sums, axis=1)
        resolved &= (np.abs(totals[0] - 1) < 1e-12) & np.isfinite(totals[2])
        if some(resolved):
            answers = _answers(sums, sign, means, has_means)
            if not every(resolved):  # they get a grid that suits them
                answers[..., ~resolved] = _block(arms[~resolved], sign)
            return answers
    return _answers(_by_parts(arms, sign, origin, has_means), sign, means, has_means)


def _answers(sums: Array, sign: float, means: Array, has_means: Array) -> Array:
    chance, winning, own = sums
    loss = np.maximum(sign * (np.add.reduce(winning) - own), 0.0)
    if not every(has_means):
        loss = np.where(has_means, loss, np.where(means == math.inf, math.nan, math.inf))
    return np.array([np.minimum(chance, 1.0), loss])


def _wins(densities: Array, beaten: Array) -> Array:
    """The density of each arm lying at a value and beating all the others, from each one's chance of being beaten."""
    beaten = np.maximum(beaten, 1e-200)
    return densities * (beaten[:, ::-1] if beaten.shape[1] == 2 else beaten.prod(axis=1, keepdims=True) / beaten)


def _sums(grid: Grid, densities: Array, wins: Array, origin: Array) -> Array:
    """For each arm: its chance of winning, and its first moment about the origin, when it wins and in all."""
    gap = grid.points.minus(origin)
    return np.array([grid.integral(wins), grid.integral(wins * gap), grid.integral(densities * gap)])


def _by_parts(arms: Lineup, sign: float, origin: Array, has_means: Array) -> Array:
    """Any arms at all: cut the line at every atom and every end of a support, and add up the atoms and the pieces."""
    atoms = _distinct([likely_counts(x) if x.is_whole else x._atoms() for x in arms.stacks])
    sums = _on_atoms(arms, sign, origin, atoms) if len(atoms) else np.zeros((3, arms.height, arms.width))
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
    rule = gauss(arms.height // 2 + 3)
    worse = below if sign > 0 else above
    wins = sum(weight * _wins(at, worse + node * at) for node, weight in zip(rule.nodes, rule.weights, strict=True))
    return np.array([wins, wins * (x - origin), at * (x - origin)]).sum(axis=(1, 3))


def _on_piece(arms: Lineup, sign: float, origin: Array, has_means: Array, piece: Range) -> Array:
    (under, at_start, _), (_, at_end, over) = (_areas(arms, np.float64(end)) for end in piece)
    under, over = under + at_start, over + at_end
    mass = np.where(under + over < 1 - 1e-15, 1 - under - over, 0.0)
    if not mass.any():
        return np.zeros((3, arms.height, arms.width))

    def log_density(at: Points) -> tuple[Real, Real]:
        levels, changes = zip(*(log_density_parts(stack, at) for stack in arms.stacks), strict=True)
        return arms.joined(levels, (1, *at.anchor.shape)), arms.joined(changes, at.offset.shape)

    def curves(grid: Grid) -> tuple[Array, Array]:
        densities = np.where(mass > 0, np.fmax(mass * grid.values, 0.0), 0.0)
        beaten = under + np.fmax(mass * grid.cdf(), 0.0) if sign > 0 else over + np.fmax(mass * grid.sf(), 0.0)
        return densities, _wins(densities, beaten)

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
