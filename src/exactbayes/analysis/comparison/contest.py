"""Which of several independent arms is best, and what each choice loses, by integration.

P(best) is the integral of an arm's density times its rivals' tail areas. `bells` settles most contests quickly. The
rest, of any arms at all, share adaptive panels here.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from exactbayes.analysis.comparison import bells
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
        parts = in_blocks(lambda part: Lineup(stacks, shape, columns[part], sign).scores(), len(columns), block)
        scores[..., unsettled] = np.concatenate(parts, axis=-1)
    np.minimum(scores[0], 1.0, out=scores[0])
    return np.maximum(scores, 0.0, out=scores)


class Lineup:
    """Some experiments, arranged for the quadrature: values have the axes (arm, panel, experiment)."""

    def __init__(self, stacks: Sequence[Distribution], shape: tuple[int, ...], columns: Array, sign: float) -> None:
        self.size, self.width, self.sign = shape[0], len(columns), sign
        self.height = self.size // len(stacks)  # the arms in each stack

        def chosen(array: Array, own: int) -> Array:
            return array.reshape(self.height, 1, -1, *array.shape[array.ndim - own :])[:, :, columns]

        self.stacks = [stack._rearranged((self.height, *shape[1:]), chosen) for stack in stacks]
        self.means = sign * self._each(lambda stack: stack._mean())[:, 0]
        self.has_means = np.isfinite(self.means.sum(axis=0))
        self.origin = sign * np.where(self.has_means, self.means.max(axis=0), 0.0)  # so that little cancels

    def scores(self) -> Array:
        """Cut the line at every atom and every end of a support, and add up the atoms and the pieces.

        Each gives three sums for an arm: its chance of winning, and its first moment when it wins and in all.
        """
        atoms = _distinct([likely_counts(x) if x.is_whole else x._atoms() for x in self.stacks])
        sums = [self._on_atoms(atoms)] if len(atoms) else []
        if not all(stack.is_whole for stack in self.stacks):
            cuts = _distinct([atoms, *(stack.support for stack in self.stacks)]).tolist()
            sums += [self._on_piece(Range(*ends)) for ends in pairwise(cuts)]
        chance, winning, own = np.sum(sums, axis=0)
        if not np.all(np.abs(chance.sum(axis=0) - 1) < 1e-8):
            raise AccuracyError("the chances of being best do not add up to one; an arm's density may be too rough")
        unbounded = np.where(self.means == math.inf, math.nan, math.inf)
        return np.array([chance, np.where(self.has_means, self.sign * (winning.sum(axis=0) - own), unbounded)])

    def _each(self, value: Callable[[Distribution], Real], shape: tuple[int, ...] = (1, 1, 1)) -> Array:
        return self._joined([value(stack) for stack in self.stacks], shape)

    def _joined(self, values: Sequence[Real], shape: tuple[int, ...]) -> Array:
        """The stacks' values at points of this shape, as one array."""
        wanted = (*shape[:-3], self.height, shape[-2], self.width)
        return np.concatenate([np.broadcast_to(part, wanted) for part in values], axis=-3)

    def _areas(self, x: Array) -> tuple[Array, Array, Array]:
        """Each arm's probability below x, at it and above it."""
        at = self._each(lambda stack: np.exp(stack._inside(stack._logpmf, x)), x.shape)
        tails = zip(*(stack._bounded_tails(x) for stack in self.stacks), strict=True)
        below, above = (self._joined(side, x.shape) for side in tails)
        return np.maximum(below - at, 0.0), at, above

    def _on_atoms(self, atoms: Array) -> Array:
        """A tie is shared equally, as if each atom were a very narrow uniform."""
        x, rule = atoms[:, None, None, None], gauss(self.size // 2 + 3)
        below, at, above = self._areas(x)
        shares = (bells.wins(at, (below if self.sign > 0 else above) + node * at) for node in rule.nodes)
        wins = sum(weight * share for weight, share in zip(rule.weights, shares, strict=True))
        return np.array([wins, wins * (x - self.origin), at * (x - self.origin)]).sum(axis=(1, 3))

    def _on_piece(self, piece: Range) -> Array:
        (under, at_start, _), (_, at_end, over) = (self._areas(np.full((1, 1, 1), end)) for end in piece)
        under, over = under + at_start, over + at_end
        mass = np.where(under + over < 1 - 1e-15, 1 - under - over, 0.0)
        if not mass.any():
            return np.zeros((3, self.size, self.width))
        centres, widths = self._landmarks()

        def curves(grid: Grid) -> tuple[Array, Array]:
            worse, tail = (under, grid.cdf()) if self.sign > 0 else (over, grid.sf())
            densities = np.fmax(mass * grid.values, 0.0)  # which turns the NaN of an arm that is absent into zero
            return densities, bells.wins(densities, worse + np.fmax(mass * tail, 0.0))

        def also_resolved(grid: Grid) -> Array:
            """The density of the best arm, and a smooth stand-in for the size of the moments."""
            densities, wins = curves(grid)
            moments = densities * np.hypot(grid.points.minus(self.origin), np.fmax.reduce(widths))
            moments = np.where(self.has_means, np.fmax(moments / grid.integral(moments)[:, None], 0.0), 0.0)
            return np.stack([wins.sum(axis=1), moments.mean(axis=1)], axis=1)

        _, grid = integrate(self._log_density, piece, centres, widths, also_resolved)
        if grid.diverges.any():
            raise AccuracyError("an arm's tails are too heavy to integrate to the promised digits")
        (densities, wins), gap = curves(grid), grid.points.minus(self.origin)
        return np.array([grid.integral(wins), grid.integral(wins * gap), grid.integral(densities * gap)])

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        levels, changes = zip(*(log_density_parts(stack, at) for stack in self.stacks), strict=True)
        return self._joined(levels, at.anchor.shape), self._joined(changes, at.offset.shape)

    def _landmarks(self) -> tuple[Array, Array]:
        marks = []
        for stack in self.stacks:
            for mark in stack._landmarks():
                centres, widths = (np.broadcast_to(x, (self.height, 1, self.width))[:, 0] for x in mark)
                marks += list(zip(centres, widths, strict=True))
        return landmark_arrays(marks, self.width)


def _distinct(lists: list[Any]) -> Array:
    return np.unique(np.concatenate([[], *(np.ravel(value) for values in lists for value in values)]))
