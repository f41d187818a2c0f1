"""Expected ranks among independent distributions, exactly, in about the time that it takes to sort them.

A group's expected rank is 1/2 plus the mean, under its own density, of the number of groups that lie above x. The
line is cut in half again and again, and each density is tabulated on the few cells that suit its own width. Going
down this tree of cells adds the densities up; coming back up it gives each cell the number above, as a polynomial
with the same means as the true curve. So a wide group never pays for the detail of the narrow ones.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from exactbayes.distributions import Distribution
from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, quiet, share
from exactbayes.numerics.parallel import in_blocks
from exactbayes.numerics.points import Points
from exactbayes.numerics.rules import gauss, interpolation

NODES = 24
REACH = 32.0  # of the line, which a sinh compresses: 4e13 times the groups' own scale
CELL = 7.0  # the most standard deviations in a cell that holds a peak
TOLERANCE = 1e-10
MOST_LEVELS = 60
BLOCK = 2_048


class Level(NamedTuple):
    """The cells of one size, in order, and the pairs of a group and a cell that are tabulated at that size."""

    starts: Array
    length: float
    is_split: Array
    density: Array  # of all the groups that are tabulated here or above
    groups: Array
    cells: Array


@quiet
def expected_ranks(dists: Distribution, repeats: Array, weights: Array) -> Array:
    """Ranks from 1, the highest first, for `dists` of shape (contests, groups); each group stands for `repeats`.

    A contest is only as accurate as its weight, from 0 to 1, calls for.
    """
    field = _Field(dists, repeats, weights)
    levels = list(field.levels())
    ranks, areas = np.zeros((2, field.size))
    for level, above in zip(levels[::-1], _numbers_above(levels), strict=True):
        if len(level.groups):
            means, masses = field.means(level, above)
            ranks += np.bincount(level.groups, means, field.size)
            areas += np.bincount(level.groups, masses, field.size)
    if not np.all(weights @ np.abs(areas - 1).reshape(field.shape) < 1e-6 * weights.sum()):
        raise AccuracyError("the expected ranks cannot be computed: a posterior is too heavy in a tail, or too rough")
    return (0.5 + share(ranks, areas)).reshape(field.shape)


class _Field:
    """The groups of all the contests, in one row, on a line that is even where they lie and geometric beyond."""

    def __init__(self, dists: Distribution, repeats: Array, weights: Array) -> None:
        shape = self.shape = len(weights), len(repeats)
        self.size, self.dists, self.within = math.prod(shape), dists.flattened(shape), dists.support
        self.repeats, self.tolerances = (
            np.tile(repeats, shape[0]),
            np.repeat(np.minimum(TOLERANCE / weights, 1e-3), shape[1]),
        )
        centres, widths = (np.broadcast_to(x, self.size) for x in self.dists._landmarks()[0])
        self.anchors, widths = self.within.placed(centres, widths)
        middles = np.median(self.anchors.reshape(shape), axis=1, keepdims=True)
        places = self.within.offset(middles, self.anchors.reshape(shape))
        scales = 8 * np.median(np.abs(places) + widths.reshape(shape) / 2, axis=1)
        self.places, self.scales = places.ravel(), np.repeat(scales, shape[1])
        self.peaks, self.widths = np.arcsinh(self.places / self.scales), widths / 2 / np.hypot(self.scales, self.places)
        self.log_heights = self.dists._logpdf(self.anchors) + np.log(self.within.stretch(self.anchors) * self.scales)

    def density(self, groups: Array, places: Array) -> Array:
        """`places` has a column for each of the groups."""
        sinh = np.sinh(places)
        at = Points(self.within, self.anchors[groups], self.scales[groups] * sinh - self.places[groups])
        logs = self.dists[groups]._log_change(at) + at.log_stretch + self.log_heights[groups]
        return np.fmax(np.exp(logs) * np.sqrt(1 + sinh * sinh), 0.0)

    def tabulated(self, groups: Array, starts: Array, length: float) -> Array:
        return self.density(groups, starts + length * gauss(NODES).nodes[:, None])

    def levels(self) -> Iterator[Level]:
        starts, length = np.full(self.shape[0], -REACH), 2 * REACH
        groups, density = np.arange(self.size), np.zeros((len(starts), NODES))
        cells = groups // self.shape[1]
        for _ in range(MOST_LEVELS):
            matters, is_near = self._survey(groups, starts[cells], length)
            fits = matters & is_near
            fits[fits] = self._deposit(density, groups[fits], cells[fits], starts, length)
            finer = matters & ~fits
            is_split = np.bincount(cells[finer], minlength=len(starts)) > 0
            yield Level(starts, length, is_split, density, groups[fits], cells[fits])
            if not finer.any():
                return
            length /= 2
            starts = np.add.outer(starts[is_split], [0.0, length]).ravel()
            density = (density[is_split] @ _halving()).reshape(-1, NODES)
            lefts = 2 * (is_split.cumsum() - 1)[cells[finer]]
            groups, cells = np.tile(groups[finer], 2), np.concatenate([lefts, lefts + 1])
        raise AccuracyError("the expected ranks cannot be computed: a posterior is too narrow, or too rough")

    def _survey(self, groups: Array, starts: Array, length: float) -> tuple[Array, Array]:
        """Whether each cell holds any of its group's mass, and whether it is small enough to try."""

        def survey(some: slice) -> Array:
            own, start = groups[some], starts[some]
            peaks, widths = self.peaks[own], self.widths[own]
            nearest = np.clip(peaks, start, start + length)
            gaps = np.abs(nearest - peaks)
            most = self.density(own, nearest) * (np.sinh(start + length) - np.sinh(start)) / np.cosh(nearest)
            matters = most > self.tolerances[own] / 100
            return np.array([matters, length < CELL * widths + 2 * gaps])

        matters, is_near = np.concatenate(in_blocks(survey, len(groups), 16 * BLOCK), axis=1)
        return matters, is_near

    def _deposit(self, density: Array, groups: Array, cells: Array, starts: Array, length: float) -> Array:
        """Add to `density` the pairs that their cells resolve, and say which those are."""
        resolved = np.zeros(len(groups), dtype=bool)
        order = np.argsort(cells, kind="stable")

        def summed(some: slice) -> tuple[Array, Array]:
            own, where = groups[order[some]], cells[order[some]]
            values = self.tabulated(own, starts[where], length)
            ripple = np.abs(gauss(NODES).ripple[:2] @ values).sum(axis=0) * length
            resolved[order[some]] = fits = ripple < 300 * self.tolerances[own]
            firsts = np.flatnonzero(np.diff(where, prepend=-1))
            return where[firsts], np.add.reduceat(values * (self.repeats[own] * fits), firsts, axis=1).T

        for where, sums in in_blocks(summed, len(groups), BLOCK) if len(groups) else ():
            density[where] += sums
        return resolved

    def means(self, level: Level, above: Array) -> Array:
        """For each of a level's pairs, the integrals of the density times `above`, and of the density alone."""
        weights = gauss(NODES).weights * level.length

        def integrals(some: slice) -> Array:
            cells = level.cells[some]
            values = self.tabulated(level.groups[some], level.starts[cells], level.length)
            return np.array([weights @ (values * above[cells].T), weights @ values])

        return np.concatenate(in_blocks(integrals, len(level.groups), BLOCK), axis=1)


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
