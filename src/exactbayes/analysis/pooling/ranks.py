"""Expected ranks among independent distributions, exactly, in about the time that it takes to sort them.

A group's expected rank is 1/2 plus the mean, under its own density, of the number of groups that lie above x. The
line is cut in half again and again, and each density is tabulated on the few cells that suit its own width. Going
down this tree of cells adds the densities up; coming back up it gives each cell the number above, as a polynomial
with the same means as the true curve. So a wide group never pays for the detail of the narrow ones.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from exactbayes.analysis.pooling.field import REACH, Field
from exactbayes.distributions import Distribution
from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, quiet, share
from exactbayes.numerics.parallel import in_blocks, small_products
from exactbayes.numerics.rules import apply, gauss, interpolation

NODES = 24
MOST_LEVELS = 60
BLOCK = 2_048  # pairs of a group and a cell that are worked on together
BUNDLE = 16  # groups that share the work on their cell's nodes


class Level(NamedTuple):
    """The cells of one size, in order, and the pairs of a group and a cell that are tabulated at that size."""

    starts: Array
    length: float
    density: Array  # of all the groups that are tabulated here or above
    groups: Array
    cells: Array
    is_split: Array = np.zeros(0, dtype=bool)

    def nodes(self, cells: Array) -> Array:
        return self.starts[cells] + self.length * gauss(NODES).nodes[:, None]


@quiet
@small_products()
def expected_ranks(dists: Distribution, repeats: Array, weights: Array) -> Array:
    """Ranks from 1, the highest first, for `dists` of shape (contests, groups); each group stands for `repeats`.

    A contest is only as accurate as its weight, from 0 to 1, calls for.
    """
    field = Field(dists, weights)
    levels = list(_levels(field, np.tile(repeats, len(weights))))
    ranks, areas = np.zeros((2, field.size))
    for level, above in zip(levels[::-1], _numbers_above(levels), strict=True):
        if len(level.groups):
            means, masses = _integrals(field, level, above)
            ranks += np.bincount(level.groups, means, field.size)
            areas += np.bincount(level.groups, masses, field.size)
    if not np.all(weights @ np.abs(areas - 1).reshape(field.shape) < 1e-6 * weights.sum()):
        raise AccuracyError("the expected ranks cannot be computed: a posterior is too heavy in a tail, or too rough")
    return (0.5 + share(ranks, areas)).reshape(field.shape)


def _levels(field: Field, repeats: Array) -> Iterator[Level]:
    """From one cell for each contest, downwards. A pair that its cell cannot resolve moves into both halves."""
    contests, size = field.shape
    starts, length, density = np.full(contests, -REACH), 2 * REACH, np.zeros((contests, NODES))
    groups = np.arange(field.size)
    cells = groups // size
    for _ in range(MOST_LEVELS):
        fits = field.may_fit(groups, starts[cells], length)
        if fits.any():
            fits[fits] = _deposit(field, repeats, Level(starts, length, density, groups[fits], cells[fits]))
        is_split = np.bincount(cells[~fits], minlength=len(starts)) > 0
        yield Level(starts, length, density, groups[fits], cells[fits], is_split)
        if fits.all():
            return
        length /= 2
        starts = np.add.outer(starts[is_split], [0.0, length]).ravel()
        density = (density[is_split] @ _halving()).reshape(-1, NODES)
        groups, lefts = groups[~fits], 2 * (is_split.cumsum() - 1)[cells[~fits]]
        middles = starts[lefts + 1]
        goes_left, goes_right = field.lowest[groups] < middles, field.highest[groups] > middles
        groups = np.concatenate([groups[goes_left], groups[goes_right]])
        cells = np.concatenate([lefts[goes_left], lefts[goes_right] + 1])
    raise AccuracyError("the expected ranks cannot be computed: a posterior is too narrow, or too rough")


def _deposit(field: Field, repeats: Array, level: Level) -> Array:
    """Add to the level's density the pairs that their cells resolve, and say which those are."""
    members, cells, slots = _bundled(level)
    counts, resolved = np.zeros(members.shape), np.zeros(members.shape, dtype=bool)
    counts[slots] = repeats[level.groups]

    def summed(some: slice) -> Array:
        values = field.tabulated(members[:, some], level.nodes(cells[some]))
        ripple = np.abs(apply(gauss(NODES).ripple[:2], values)).sum(axis=0) * level.length
        resolved[:, some] = ripple < 300 * field.tolerances[members[:, some]]
        return np.einsum("nmb,mb->bn", values, counts[:, some] * resolved[:, some])

    np.add.at(level.density, cells, np.concatenate(in_blocks(summed, len(cells), BLOCK // len(members))))
    return resolved[slots]


def _integrals(field: Field, level: Level, above: Array) -> Array:
    """For each of a level's pairs, the integrals of the density times `above`, and of the density alone."""
    members, cells, slots = _bundled(level)
    weights = gauss(NODES).weights * level.length

    def integrals(some: slice) -> Array:
        values = field.tabulated(members[:, some], level.nodes(cells[some]))
        return np.array([apply(weights, values * above.T[:, None, cells[some]]), apply(weights, values)])

    return np.concatenate(in_blocks(integrals, len(cells), BLOCK // len(members)), axis=2)[:, *slots]


def _bundled(level: Level) -> tuple[Array, Array, tuple[Array, Array]]:
    """A level's groups in columns that each share a cell, the cell of each column, and where each pair has gone.

    A column that is short repeats one of its groups.
    """
    sizes = np.bincount(level.cells, minlength=len(level.starts))
    height = min(len(level.cells) // (2 * int(np.count_nonzero(sizes))) + 1, BUNDLE)
    columns = -(-sizes // height)
    order, places = np.argsort(level.cells, kind="stable"), np.empty(len(level.cells), dtype=np.intp)
    padding = height * columns - sizes
    places[order] = np.arange(len(order)) + np.repeat(padding.cumsum() - padding, sizes)
    column, row = np.divmod(places, height)
    members = np.empty((height, columns.sum()), dtype=np.intp)
    members[:, column[row == 0]] = level.groups[row == 0]
    members[row, column] = level.groups
    return members, np.repeat(np.arange(len(sizes)), columns), (row, column)


def _numbers_above(levels: list[Level]) -> Iterator[Array]:
    """For each level, the finest first: how many groups are expected above each node of each cell."""
    rule = gauss(NODES)
    masses = [np.zeros(0)]
    for level in levels[::-1]:
        masses.insert(0, level.density @ rule.weights * level.length)
        masses[0][level.is_split] = masses[1].reshape(-1, 2).sum(axis=1)
    beyond = [np.zeros(len(masses[0]))]  # the mass right of each cell
    for level, finer in zip(levels[:-1], masses[1:], strict=False):
        right = beyond[-1][level.is_split]
        beyond.append(np.stack([right + finer[1::2], right], axis=1).ravel())
    projection = (_halving() * np.tile(rule.weights, 2)).T / rule.weights / 2
    above = np.zeros((0, NODES))
    for level, right in zip(levels[::-1], beyond[::-1], strict=True):
        halves, above = above, right[:, None] + level.density @ rule.running[::-1, ::-1].T * level.length
        above[level.is_split] = halves.reshape(-1, 2 * NODES) @ projection
        yield above


@cache
def _halving() -> Array:
    """From a polynomial's values on a cell to those on its two halves."""
    rule = gauss(NODES)
    return interpolation(rule, np.concatenate([rule.nodes, rule.nodes + 1]) / 2)
