"""Where the quadrature's panels lie: graded outward from each landmark, and split where more are needed.

A panel is a stretch of u, where the offset from its anchor is `scale * sinh(u)`: even near the anchor, and
geometric far from it. Arrays here have a row for each landmark or panel and a column for each group.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.points import Points, Range

_CUTS = np.array([0.0, 0.6, 1.3, 1.9, 2.5, 3.2, 6.0, 11.0, 18.0, 26.0, np.inf])
_EDGES = np.concatenate([-_CUTS[:0:-1], _CUTS])[:, None]
_FIRST_REACH = 3.2
_FARTHEST = 1e150  # squares of values must stay finite
_CROWD = 12


class Panels(NamedTuple):
    within: Range
    anchor: Array
    scale: Array
    start: Array
    stop: Array

    @staticmethod
    def around(within: Range, centres: Array, widths: Array) -> Panels:
        """Panels that meet at each centre and are finest within its width. A NaN width marks a kink."""
        centres, scales = within.placed(centres, widths)
        order = np.argsort(centres, axis=0), np.arange(centres.shape[1])
        centres, scales = centres[order], scales[order]
        is_kink = np.isnan(scales)
        # A landmark's scale is at most a neighbour's plus the distance between them. A kink has only that.
        scales = np.fmin.reduce(scales + np.abs(within.offset(centres, centres[:, None])), axis=1)
        if len(centres) > _CROWD:
            centres, scales = _thinned(within, centres, scales, is_kink)
        # Each landmark has the standard panels, cut off half way to its neighbours.
        half_gaps = within.offset(centres[:-1], centres[1:]) / 2
        left, right = np.full((2, *centres.shape), _FIRST_REACH)
        left[1:], right[:-1] = np.arcsinh(half_gaps / scales[1:]), np.arcsinh(half_gaps / scales[:-1])
        edges = np.minimum(np.maximum(_EDGES, -left[:, None]), right[:, None])
        start, stop = edges[:, :-1], edges[:, 1:]
        landmark, cut = np.nonzero(~(stop <= start).all(axis=2))  # the panels that some group has left
        return Panels(within, centres[landmark], scales[landmark], start[landmark, cut], stop[landmark, cut])

    def at(self, fractions: Array) -> tuple[Points, Array]:
        """The points at these fractions of each panel, and d(offset) / d(fraction) there."""
        length = self.stop - self.start
        u = self.start + length * fractions
        sinh = np.sinh(u)
        return Points(self.within, self.anchor, self.scale * sinh), self.scale * length * np.hypot(1.0, sinh)

    def fractions(self, x: Array) -> Array:
        """How far through each panel x lies: below 0 before it, above 1 after it."""
        u = np.arcsinh(self.within.offset(self.anchor, x) / self.scale)
        return np.where(u >= self.stop, 1.0, (u - self.start) / (self.stop - self.start))

    def chosen(self, rows: Array) -> Panels:
        index = rows, np.arange(self.anchor.shape[1])
        return Panels(self.within, *(array[index] for array in self[1:]))

    def split(self, urgency: Array) -> Panels:
        """Halve the panels with an urgency above 1, and as many of the next worst as keep the columns equal."""
        count, groups = urgency.shape
        most = int((urgency > 1).sum(axis=0).max())
        worst = np.argsort(-urgency, axis=0)[:most]
        rows = np.sort(np.concatenate([np.broadcast_to(np.arange(count)[:, None], (count, groups)), worst]), axis=0)
        halved = self.chosen(rows)
        middle, second = (halved.start + halved.stop) / 2, rows[1:] == rows[:-1]
        np.copyto(halved.start[1:], middle[1:], where=second)
        np.copyto(halved.stop[:-1], middle[:-1], where=second)
        return halved

    def widened(self, left: Array, right: Array) -> tuple[Panels, Array]:
        """Push the outer edges outward in the marked groups. Also, the groups that had no room left."""
        start, stop = self.start.copy(), self.stop.copy()
        stuck = np.zeros_like(left)
        for edges, row, marked, closed in (
            (start, 0, left, self.within.has_lower),
            (stop, -1, right, self.within.has_upper),
        ):
            if closed:
                room = np.full(len(marked), 1e9)
            elif self.within.has_end:
                room = np.maximum(np.log(_FARTHEST / self.within.stretch(self.anchor[row])), 50.0)
            else:
                room = np.minimum(_FARTHEST, 1e150 * self.scale[row])
            reach, limit = np.abs(edges[row]), np.arcsinh(room / self.scale[row])
            stuck |= marked & (reach >= limit)
            edges[row] = np.where(marked, np.copysign(np.minimum(2 * reach, limit), edges[row]), edges[row])
        return self._replace(start=start, stop=stop), stuck


def _thinned(within: Range, centres: Array, scales: Array, is_kink: Array) -> tuple[Array, Array]:
    """Move each landmark that adds nothing onto the last that did, which leaves its panels empty."""
    centres, scales = centres.copy(), scales.copy()
    for row in range(1, len(centres)):
        near = within.offset(centres[row - 1], centres[row]) < scales[row] / 2
        idle = near & (scales[row - 1] < 2 * scales[row]) & ~is_kink[row]
        centres[row], scales[row] = np.where(idle, (centres[row - 1], scales[row - 1]), (centres[row], scales[row]))
    return centres, scales
