"""The arms of many experiments, arranged for the quadrature: a row for each arm and a column for each experiment."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.quadrature import Grid
from exactbayes.numerics.rules import apply, even

_SIZES = np.array([48, 64, 80, 96, 128, 192, 256, 384, 512])
_RIPPLE = 3e-13


class Lineup:
    """`stacks` are distributions of batch shape (arms, 1, experiments); `heights` says how many arms each holds.

    Arms of one family make one stack, so that their formulas run once.
    """

    def __init__(self, stacks: Sequence[Any], heights: Sequence[int], width: int) -> None:
        self.stacks, self.heights, self.width = stacks, heights, width
        self.height = sum(heights)

    def __getitem__(self, columns: Any) -> Lineup:
        width = len(np.arange(self.width)[columns])
        if width == self.width:
            return self
        shapes = ((height, 1, self.width) for height in self.heights)
        stacks = [
            x._rearranged(shape, lambda array, own: array[:, :, columns])
            for x, shape in zip(self.stacks, shapes, strict=True)
        ]
        return Lineup(stacks, self.heights, width)

    def each(self, value: Callable[[Any], Real], shape: tuple[int, ...] | None = None) -> Array:
        """The value of every arm, with the arms along the third axis from the end."""
        *before, _, panels, width = shape or (1, 1, self.width)
        parts = []
        for stack, height in zip(self.stacks, self.heights, strict=True):
            part, wanted = value(stack), (*before, height, panels, width)
            parts.append(part if getattr(part, "shape", ()) == wanted else np.broadcast_to(part, wanted))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-3)

    def landmarks(self) -> Landmarks:
        marks = []
        for stack, height in zip(self.stacks, self.heights, strict=True):
            for mark in stack._landmarks():
                centres, widths = (np.broadcast_to(x, (height, 1, self.width))[:, 0] for x in mark)
                marks += list(zip(centres, widths, strict=True))
        return marks

    def bell_grid(self, within: Range) -> tuple[Grid, Array] | None:
        """One even grid for each experiment, and the experiments that it resolves.

        Arms with one peak and like widths, which is most of them, need nothing more: some fifty nodes, shared.
        """
        if not all(stack.has_one_peak for stack in self.stacks):
            return None
        firsts = {id(stack): stack._landmarks()[0] for stack in self.stacks}
        centres, widths = (self.each(lambda stack: firsts[id(stack)][side])[:, 0] for side in (0, 1))  # noqa: B023
        anchor = centres[:1]
        places, widths = within.offset(anchor, centres), widths / within.stretch(centres)
        # Unfolded from an end, a wide bell has an exponential tail on one side and a sharp shoulder on the other.
        skew = widths if within.has_lower or within.has_upper else 0.06
        reach = widths * (7.8 + 22 * skew)
        low = np.minimum.reduce(places - reach)
        length = np.maximum.reduce(places + reach) - low
        sharpness = min(math.sqrt(self.height / 2), 4.0)  # of the best of many
        needed = length * np.maximum.reduce((1 + 1.5 * skew) / widths) * (sharpness / 0.41)
        most = np.maximum.reduce(needed, where=needed <= _SIZES[-1], initial=0.0)
        if not most:
            return None
        rule = even(int(_SIZES[_SIZES.searchsorted(most)]))
        at = Points(within, anchor, low + length * rule.nodes[:, None, None, None])
        grid = Grid(rule, at, 1.0, lambda at: (0.0, self.each(lambda stack: stack._log_change(at), at.offset.shape)))
        ripple = np.maximum.reduce(np.abs(apply(rule.ripple, grid.values)).reshape(-1, self.width))
        return grid, ripple < _RIPPLE + 2e-16 / np.minimum.reduce(widths) * (skew is widths)
