"""Arms of any kinds, arranged for the quadrature: values have the axes (arm, panel, experiment)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions import Distribution
from exactbayes.distributions.base import Landmarks
from exactbayes.numerics.elementwise import Array, Real


class Lineup(NamedTuple):
    """Each stack is a distribution of `height` arms. One family's arms are one stack, so its formulas run once."""

    stacks: Sequence[Distribution]
    height: int
    width: int  # the number of experiments

    @staticmethod
    def of(stacks: Sequence[Distribution], shape: tuple[int, ...], columns: Array) -> Lineup:
        """Some columns of stacks that together have the shape (arms, experiments), or (arms,) for one."""
        height = shape[0] // len(stacks)

        def chosen(array: Array, own: int) -> Array:
            return array.reshape(height, 1, -1, *array.shape[array.ndim - own :])[:, :, columns]

        return Lineup([stack._rearranged((height, *shape[1:]), chosen) for stack in stacks], height, len(columns))

    @property
    def size(self) -> int:
        """The number of arms."""
        return self.height * len(self.stacks)

    def each(self, value: Callable[[Any], Real], shape: tuple[int, ...] = (1, 1, 1)) -> Array:
        return self.joined([value(stack) for stack in self.stacks], shape)

    def joined(self, values: Sequence[Real], shape: tuple[int, ...]) -> Array:
        """The stacks' values at points of this shape, as one array."""
        wanted = (*shape[:-3], self.height, shape[-2], self.width)
        return np.concatenate([np.broadcast_to(part, wanted) for part in values], axis=-3)

    def landmarks(self) -> Landmarks:
        marks = []
        for stack in self.stacks:
            for mark in stack._landmarks():
                centres, widths = (np.broadcast_to(x, (self.height, 1, self.width))[:, 0] for x in mark)
                marks += list(zip(centres, widths, strict=True))
        return marks
