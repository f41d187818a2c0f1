"""The arms of many experiments, arranged for the quadrature: a row for each arm and a column for each experiment."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.numerics.elementwise import Array, Real, some
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.quadrature import Grid
from exactbayes.numerics.rules import apply, even

_SIZES = (48, 64, 80, 96, 128, 160, 192, 256, 320, 384, 512)
_BEND = 3.0
_RIPPLE = 3e-13


class Lineup:
    """`stacks` are distributions of batch shape (arms, 1, experiments); `heights` says how many arms each holds.

    Arms of one family make one stack, so that their formulas run once.
    """

    def __init__(self, stacks: Sequence[Any], heights: Sequence[int], width: int) -> None:
        self.stacks, self.heights, self.width = stacks, heights, width
        self.height = sum(heights)

    def __getitem__(self, columns: Any) -> Lineup:
        width = len(range(self.width)[columns]) if isinstance(columns, slice) else int(np.count_nonzero(columns))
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
        return self.joined([value(stack) for stack in self.stacks], shape)

    def joined(self, values: Sequence[Real], shape: tuple[int, ...] | None = None) -> Array:
        *before, _, panels, width = shape or (1, 1, self.width)
        parts = []
        for part, height in zip(values, self.heights, strict=True):
            wanted = (*before, height, panels, width)
            parts.append(part if getattr(part, "shape", ()) == wanted else np.broadcast_to(part, wanted))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-3)

    def landmarks(self) -> Landmarks:
        marks = []
        for stack, height in zip(self.stacks, self.heights, strict=True):
            for mark in stack._landmarks():
                centres, widths = (np.broadcast_to(x, (height, 1, self.width))[:, 0] for x in mark)
                marks += list(zip(centres, widths, strict=True))
        return marks

    def bell_grid(self, within: Range, for_most: bool = False) -> tuple[Grid, Array] | None:
        """One even grid for each experiment, and the experiments that it resolves.

        Arms with one peak and like widths, which is most of them, need nothing more: some fifty nodes, shared.
        With `for_most`, the few experiments that need far more nodes than the rest are left unresolved.
        """
        if not all(stack.has_one_peak for stack in self.stacks):
            return None
        marks = [stack._landmarks()[0] for stack in self.stacks]
        centres, widths = (self.joined(side)[:, 0] for side in zip(*marks, strict=True))
        anchor = centres[:1]
        places, widths = within.offset(anchor, centres), widths / within.stretch(centres)
        # Unfolded from an end, a wide bell has an exponential tail on one side and a sharp shoulder on the other.
        is_unfolded = within.has_lower or within.has_upper
        skew = widths if is_unfolded else 0.06
        reach = widths * (7.8 + skew * (20 + 18 * skew))
        low, high = np.minimum.reduce(places - reach), np.maximum.reduce(places + reach)
        fineness = (1 + 1.5 * skew) / widths
        if is_long := is_unfolded and some(high - low > 4 * _BEND):  # the steps then grow in the tails
            low, high, fineness = (
                np.arcsinh(low / _BEND),
                np.arcsinh(high / _BEND),
                fineness * np.hypot(_BEND, np.abs(places) + 2 * widths),
            )
        sharpness = min(math.sqrt(self.height / 2), 4.0)  # of the best of many
        needed = (high - low) * np.maximum.reduce(fineness) * (sharpness / 0.41)
        if not (most := np.fmax.reduce(needed * (needed <= _SIZES[-1]))) > 0:
            return None
        if for_most and self.width > 100:
            most = np.fmin(np.partition(needed, self.width * 2 // 3)[self.width * 2 // 3], most)
        rule = even(_SIZES[bisect_left(_SIZES, most)])
        u = low + (high - low) * rule.nodes[:, None, None, None]
        at = Points(within, anchor, _BEND * np.sinh(u) if is_long else u)
        grid = Grid(
            rule, at, np.cosh(u) if is_long else 1.0, lambda at: (0.0, self.each(lambda x: x._log_change(at), u.shape))
        )
        ripple = np.maximum.reduce(np.abs(apply(rule.ripple, grid.values)).reshape(-1, self.width))
        return grid, ripple < _RIPPLE + 2e-16 / np.minimum.reduce(widths) * is_unfolded
