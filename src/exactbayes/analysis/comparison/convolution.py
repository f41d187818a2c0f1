"""The quick way to a contrast of two smooth bells: a Fourier series, good to 1e-13, and NaN where it is not.

A difference is one along the line. A lift is a difference of logs, which lie along the unfolded half-line.
"""

from __future__ import annotations

import math

import numpy as np

from exactbayes.analysis.comparison.bells import ROUNDING, SLIGHT, fineness, reach
from exactbayes.distributions import Distribution
from exactbayes.distributions.batch import Batch
from exactbayes.numerics import fourier
from exactbayes.numerics.elementwise import Array, Real, some
from exactbayes.numerics.points import Points, Range

SIZES = (80, 160, 320, 640, 1280, 2560, 5120)
MOST_SPARE = 8  # a contrast that this many times the expected nodes do not resolve has a corner
TOLERANCE = 1e-13


class Convolution:
    """The table of B against A for some groups, each on the fewest nodes that resolve it."""

    def __init__(self, b: Distribution, a: Distribution, line: Range, groups: int) -> None:
        self.is_ratio = line.has_lower
        self.parts: list[tuple[Array, Array, fourier.Series]] = []  # some groups, their periods, and their series
        self.centre = np.zeros(groups)
        if not (b.has_one_peak and a.has_one_peak):
            return
        first, second = Bell.of(b, line), Bell.of(a, line)
        self.centre += line.offset(second.centre, first.centre)
        span = 2 * np.hypot(first.reach, second.reach) + np.zeros(groups)
        needed = span * np.maximum(first.fineness, second.fineness)
        tolerance = TOLERANCE + first.noise + second.noise + np.zeros(groups)
        for size in SIZES:
            if not some(tried := (needed <= size) & (size < MOST_SPARE * np.maximum(needed, SIZES[0]))):
                continue
            columns = np.flatnonzero(tried)
            period = (span * np.cbrt(size / needed))[columns]  # spare nodes make it both wider and finer
            offsets = period * fourier.nodes(size)
            bells = (x[columns] if len(columns) < groups and x.batch_shape else x for x in (first, second))
            spectrum, error = fourier.of_difference(*(bell.heights(line, offsets) for bell in bells))
            if some(good := error < tolerance[columns]):
                self.parts.append((columns[good], period[good], fourier.Series(spectrum[:, good])))
                needed[columns[good]] = math.nan
                if not some(needed > 0):
                    break

    def tails(self, x: Array) -> tuple[Array, Array]:
        offsets, below = (np.log1p(x) if self.is_ratio else x) - self.centre, np.full(x.shape, math.nan)
        for columns, period, series in self.parts:
            below[:, columns] = series.area_and_density(np.clip(offsets[:, columns] / period, -0.5, 0.5))[0]
        return below, 1 - below

    def quantile(self, p: Array) -> Array:
        offsets = np.full(p.shape, math.nan)
        for columns, period, series in self.parts:
            offsets[:, columns] = period * series.quantile(p[:, columns])
        return np.expm1(self.centre + offsets) if self.is_ratio else self.centre + offsets


class Bell(Batch):
    """An arm, measured along a line. One that does not lie on the line has a NaN reach."""

    parameters = ("dist", "centre", "reach", "fineness", "noise")
    dist: Distribution
    centre: Real
    reach: Real
    fineness: Real
    noise: Real

    @staticmethod
    def of(dist: Distribution, line: Range) -> Bell:
        (centre, width), within = dist._landmarks()[0], dist.support.overlap(line)
        has_end = within.has_lower or within.has_upper
        skew = np.divide(width, within.stretch(centre)) if has_end else SLIGHT
        width = np.divide(width, line.stretch(centre))
        if some(dist.support.lower < line.lower):
            width = np.where(dist._bounded_tails(np.asarray(line.lower))[0] < 1e-15, width, math.nan)
        sizes = {"reach": reach(width, skew), "fineness": fineness(width, skew), "noise": ROUNDING / skew}
        return Bell.unchecked(dist=dist, centre=centre, **sizes)

    def heights(self, line: Range, offsets: Array) -> Array:
        at, (lower, upper) = Points(line, self.centre, offsets), self.dist.support
        logs = self.dist._log_change(at) + at.log_stretch
        if some(lower > line.lower):
            logs = np.where(at.step > lower - self.centre, logs, -math.inf)
        if some(upper < line.upper):
            logs = np.where(at.step < upper - self.centre, logs, -math.inf)
        return np.exp(logs - np.maximum.reduce(logs))
