"""The values of an arm's data at which a design is worked out.

The distribution of the data at a look is smooth on the scale of the noise added since the look before. Its values
at nodes about a third of that apart therefore fix it, by sinc interpolation, at every count in between. So the
number of nodes does not grow with the size of the study, and yet a boundary cuts at exactly the right count.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.on_use import special

CELLS = 1 << 19  # numbers held at once in a table over the points of an axis


@dataclass(frozen=True)
class Axis:
    """Nodes `step` apart from `low` to `high`, and `parts` points to a step. Each holds a value for each look."""

    low: Real
    high: Real
    step: Real
    parts: Real

    def __getitem__(self, look: int) -> Self:
        return replace(self, low=self.low[look], high=self.high[look], step=self.step[look], parts=self.parts[look])

    @property
    def node_count(self) -> Real:
        return np.floor((self.high - self.low) / self.step) + 1

    @property
    def point_count(self) -> Real:
        return (self.node_count - 1) * self.parts + 1

    @cached_property
    def starts(self) -> Array:
        """Where each look begins among the points of all the looks, and where the last ends."""
        return np.concatenate([[0], np.cumsum(self.point_count)]).astype(np.intp)

    def points(self) -> tuple[Array, Array]:
        """The points of all the looks, end to end, and the look that each belongs to."""
        look = np.repeat(np.arange(len(self.low)), np.diff(self.starts))
        place = np.arange(len(look)) - self.starts[look]
        return self.low[look] + place * (self.step / self.parts)[look], look

    # The rest is asked of one look's axis.

    @cached_property
    def nodes(self) -> Array:
        return self.low + self.step * np.arange(self.node_count)

    def shares(self) -> Array:
        """The share of each node's mass (a column) that lies at each point (a row)."""
        return self._by_offset(self._sinc)

    def beyond(self, cuts: Array) -> Array:
        """The share of each node's mass (a column) that lies at or above each cut (a row)."""
        gaps = (np.clip(cuts, self.low, self.high)[:, None] - self.nodes) / self.step
        return 0.5 - special.sici(np.pi * gaps)[0] / np.pi

    @cached_property
    def _sinc(self) -> Array:
        return np.sinc(np.arange(1 - self.point_count, self.point_count) / self.parts) / self.parts

    def _by_offset(self, table: Array) -> Array:
        """A table of the offsets from a node to a point, seen as a row for each point. Nothing is copied."""
        return sliding_window_view(table, int(self.point_count))[:, :: -int(self.parts)]


class CountAxis(Axis):
    """Its points are all the whole numbers from the first node to the last."""

    def beyond(self, cuts: Array) -> Array:
        return self._tails[np.clip(cuts - self.low, 0, self.point_count).astype(np.intp)]

    @cached_property
    def _tails(self) -> Any:
        passed = np.concatenate([[0.0], np.cumsum(self._sinc)])
        # Half of what does not lie on a node lies on each side of it.
        return self._by_offset((1 - 1 / self.parts) / 2 + passed[int(self.point_count)] - passed)
