"""The groups that are to be ranked, on one line that is even where they lie and geometric beyond."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.distributions import Distribution
from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.points import Points

REACH = 32.0  # of the line, which a sinh compresses: 4e13 times the groups' own scale
CELL = 7.0  # the most standard deviations in a cell that holds a peak
TOLERANCE = 1e-10


class Field:
    """The groups of all the contests, in one row.

    An offset is a distance along the unfolded range from a contest's middle. A place is `asinh(offset / scale)`.
    """

    def __init__(self, dists: Distribution, weights: Array) -> None:
        shape = self.shape = len(weights), dists.batch_shape[-1]
        self.size, self.dists, self.within = math.prod(shape), dists.flattened(shape), dists.support
        self.tolerances = np.repeat(np.minimum(TOLERANCE / weights, 1e-3), shape[1])
        centres, widths = (np.broadcast_to(x, shape) for x in dists._landmarks()[0])
        anchors, widths = self.within.placed(centres, widths)
        offsets = self.within.offset(np.median(anchors, axis=1, keepdims=True), anchors)
        self.anchors, self.offsets = anchors.ravel(), offsets.ravel()
        self.scales = np.repeat(8 * np.median(np.abs(offsets) + widths / 2, axis=1), shape[1])
        self.peaks = np.arcsinh(self.offsets / self.scales)
        self.widths = widths.ravel() / 2 / np.hypot(self.scales, self.offsets)
        self.log_heights = self.dists._logpdf(self.anchors) + np.log(self.within.stretch(self.anchors) * self.scales)
        self.lowest, self.highest = self._faded(-1.0), self._faded(1.0)

    def may_fit(self, groups: Array, starts: Array, length: float) -> Array:
        """Whether each cell is small enough to try. Further from its peak, a density is smoother."""
        gaps = np.abs(self.peaks[groups] - (starts + length / 2)) - length / 2
        return length < CELL * self.widths[groups] + 2 * np.maximum(gaps, 0.0)

    def tabulated(self, members: Array, places: Array) -> Array:
        """[node, member, column] is the density of `members[member, column]` at `places[node, column]`.

        A column's points hang from the anchor of its narrowest member, so that the costly part is done once for all.
        """
        narrowest = members[self.widths[members].argmin(axis=0), np.arange(members.shape[1])]
        sinh, origins = np.sinh(places[:, None]), self.offsets[narrowest]
        at = Points(self.within, self.anchors[narrowest], self.scales[narrowest] * sinh - origins)
        logs = self.dists[members]._log_change(at) + (at.log_stretch + np.log1p(sinh * sinh) / 2)
        logs += self.log_heights[members] + self._log_fall(members, origins)
        return np.exp(np.fmax(logs, -700.0, out=logs), out=logs)

    def _log_fall(self, groups: Array, offsets: Array) -> Array:
        """The log density along the unfolded range, less its value at each group's anchor."""
        at = Points(self.within, self.anchors[groups], offsets - self.offsets[groups])
        return self.dists[groups]._log_change(at) + at.log_stretch

    def _faded(self, side: float) -> Array:
        """The place, on one side of each peak, beyond which no mass lies that matters."""
        gaps, groups, growth = 6.5 * self.widths, np.arange(self.size), 1.1
        while len(groups):
            places = self.peaks[groups] + side * gaps[groups]
            fall = self._log_fall(groups, self.scales[groups] * np.sinh(places))
            beyond = np.exp(self.log_heights[groups] + fall) * np.cosh(places) * gaps[groups]
            goes_on = (beyond > self.tolerances[groups] / 10) | (fall > -7)  # a plateau may be low, but long
            groups = groups[goes_on & (np.abs(places) < REACH) & (gaps[groups] > 0)]
            gaps[groups] *= growth
            growth += 0.05
        return self.peaks + side * gaps
