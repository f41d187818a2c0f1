"""The quick way to a contrast of two smooth bells: a Fourier series, good to 1e-13, and NaN where it is not.

A difference is one along the line. A lift is a difference of logs, which lie along the unfolded half-line.
"""

from __future__ import annotations

import math

import numpy as np

from exactbayes.analysis.comparison.bells import ROUNDING, SLIGHT, fineness, reach
from exactbayes.distributions import Distribution
from exactbayes.numerics import fourier
from exactbayes.numerics.elementwise import Array, some
from exactbayes.numerics.points import Points, Range

SIZES = (80, 160, 320, 640, 1280, 2560, 5120)
MOST_SPARE = 8  # a contrast that this many times the expected nodes do not resolve has a corner
TOLERANCE = 1e-13


class Convolution:
    """The table of B against A for some groups, each on the fewest nodes that resolve it."""

    def __init__(self, b: Distribution, a: Distribution, line: Range, groups: int) -> None:
        self.line, self.centre = line, np.zeros(groups)
        self.parts: list[tuple[Array, Array, fourier.Series]] = []  # some groups, their periods, and their series
        if b.has_one_peak and a.has_one_peak:
            self._fit(Bell(b, line), Bell(a, line))

    def _fit(self, b: Bell, a: Bell) -> None:
        zeros = np.zeros_like(self.centre)
        self.centre = zeros + self.line.offset(a.centre, b.centre)
        span, tolerance = zeros + 2 * np.hypot(b.reach, a.reach), zeros + TOLERANCE + b.noise + a.noise
        needed = span * np.maximum(b.fineness, a.fineness)
        for size in SIZES:
            columns = np.flatnonzero((needed <= size) & (size < MOST_SPARE * np.maximum(needed, SIZES[0])))
            if len(columns):
                period = (span * np.cbrt(size / needed))[columns]  # spare nodes make it both wider and finer
                offsets = period * fourier.nodes(size)[:, None]
                spectrum, error = fourier.of_difference(b.heights(columns, offsets), a.heights(columns, offsets))
                if some(good := error < tolerance[columns]):
                    self.parts.append((columns[good], period[good], fourier.Series(spectrum[:, good])))
                    needed[columns[good]] = math.nan
            if not some(needed > 0):
                return

    def tails(self, x: Array) -> tuple[Array, Array]:
        offsets, below = (np.log1p(x) if self.line.has_lower else x) - self.centre, np.full(x.shape, math.nan)
        for columns, period, series in self.parts:
            below[:, columns] = series.area_and_density(np.clip(offsets[:, columns] / period, -0.5, 0.5))[0]
        return below, 1 - below

    def quantile(self, p: Array) -> Array:
        offsets = np.full(p.shape, math.nan)
        for columns, period, series in self.parts:
            offsets[:, columns] = period * series.quantile(p[:, columns])
        return np.expm1(self.centre + offsets) if self.line.has_lower else self.centre + offsets


class Bell:
    """An arm, measured along a line. One that does not lie on the line has a NaN reach."""

    def __init__(self, dist: Distribution, line: Range) -> None:
        self.dist, self.line, (self.centre, width) = dist, line, dist._landmarks()[0]
        own_skew = np.divide(width, dist.support.stretch(self.centre)) if dist.support.has_end else SLIGHT
        width = np.divide(width, line.stretch(self.centre))
        if some(dist.support.lower < line.lower):
            width = np.where(dist._bounded_tails(np.asarray(line.lower))[0] < 1e-15, width, math.nan)
        skew = np.maximum(own_skew, width) if line.has_end else own_skew
        self.reach, self.fineness, self.noise = reach(width, skew), fineness(width, skew), ROUNDING / own_skew

    def heights(self, columns: Array, offsets: Array) -> Array:
        dist, centre = self.dist, self.centre
        if (shape := dist.batch_shape) and shape[0] > len(columns):
            dist, centre = dist[columns], np.broadcast_to(centre, shape)[columns]
        at, (lower, upper) = Points(self.line, centre, offsets), dist.support
        logs = dist._log_change(at) + at.log_stretch
        if some(lower > self.line.lower):
            logs = np.where(at.step > lower - centre, logs, -math.inf)
        if some(upper < self.line.upper):
            logs = np.where(at.step < upper - centre, logs, -math.inf)
        return np.exp(logs - np.maximum.reduce(logs))
