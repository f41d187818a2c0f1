"""The posterior of a population's mean and spread, and its integral over the mean at given spreads."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from exactbayes.analysis.pooling.hyperprior import Hyperprior, Shape
from exactbayes.analysis.pooling.population import MeanAndSpread
from exactbayes.errors import AccuracyError
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.points import Points

TOLERANCE = 1e-13  # of each row, as a share of the whole posterior
FIRST_STEPS = 32
MOST_STEPS = 16_384


class Rows(NamedTuple):
    """At each spread: where the mean lies, as offsets along its unfolded range, and the area that it gives."""

    spread: Array
    start: Array
    stop: Array
    frequency: Array  # equal steps of 2 pi over this integrate the row
    log_mass: Array


class Landscape:
    """Densities here leave out the spread's hyperprior, which is `log_spread`."""

    @quiet
    def __init__(self, population: MeanAndSpread, hyperprior: Hyperprior) -> None:
        self.population, self.pool = population, population.distinct
        self.within = hyperprior.mean.support
        width = population.pooled_error * population.range.stretch(population.pooled)
        self.anchor, step = map(float, self.within.placed(population.pooled, width))
        self.narrowest = step / 2
        self.mean = Shape.unchecked(dist=hyperprior.mean, origin=self.anchor)
        self.spread = Shape.unchecked(dist=hyperprior.spread, origin=population.unit)
        marks = [centre + 4 * np.nan_to_num(width) for centre, width in self.spread._landmarks()]
        self.widest = float(max(3 * population.unit, 3 * population.pooled_error, *marks))
        # A float holds a mean of 1e9 ± 1 to only seven digits of its error.
        self.rounding = math.ulp(self.anchor) / width * (not population.range.has_upper)

    def priors(self, offsets: Array, spreads: Array) -> Any:
        return self.population.prior(Points(self.within, self.anchor, offsets), spreads)

    def log_density(self, offsets: Array, spreads: Array) -> Array:
        at = Points(self.within, self.anchor, offsets)
        logs = self.pool.log_evidence(self.population.prior(at, spreads)) + self.mean.unfolded(at)
        return np.fmax(logs, -math.inf)

    def log_spread(self, spreads: Array) -> Array:
        return self.spread._logpdf(spreads) + np.zeros_like(spreads)

    def sharpness(self, rows: Rows, depth: Array) -> Array:
        """The steps for each unit of offset at which a row's priors blend to within exp(-depth)."""
        range_, offsets = self.population.range, np.linspace(rows.start, rows.stop, 17)
        means = Points(self.within, self.anchor, offsets).x
        speed = np.fmax.reduce(self.within.stretch(means) / range_.stretch(means) + 0 * offsets)
        skew = (depth / math.pi**2) ** 2 * range_.has_lower  # a wide Beta or Gamma has a sharp shoulder
        return speed * np.sqrt(depth / (2 * math.pi**2 * rows.spread**2) + skew)

    @quiet
    def rows(self, spreads: Array, widths: Array | None = None, leverage: Real = 0.0, log_rest: float = 0.0) -> Rows:
        """With `widths`, the logs of their weights, rows are only as accurate as their share of the total needs.

        `log_rest` is the part of that total that other rows hold.
        """
        centres, scales, tops = self._peaks(spreads)
        found = Rows(spreads, centres - scales, centres + scales, 1 / scales, tops + np.log(2.5 * scales))
        depths = np.full(len(spreads), -math.log(TOLERANCE))
        if widths is not None:
            masses = found.log_mass + widths
            depths += masses + leverage - np.logaddexp.reduce(masses, initial=log_rest)
        pending, steps = np.flatnonzero((depths > -3) & (tops > -math.inf)), FIRST_STEPS
        depths = np.clip(depths, 5.0, -math.log(TOLERANCE))
        reach = scales * np.sqrt(2 * depths + 12)
        found.start[pending], found.stop[pending] = (centres - reach)[pending], (centres + reach)[pending]
        while len(pending):
            if steps > MOST_STEPS:
                raise AccuracyError(
                    "the hierarchy's quadrature did not converge: the mean's hyperprior must be smooth, and must fade"
                    " wherever the data do not"
                )
            pending, steps = pending[~self._integrate(found, pending, depths[pending], steps)], 2 * steps
        return found

    def _integrate(self, rows: Rows, chosen: Array, depths: Array, steps: int) -> Array:
        """Fill in the chosen rows, each with the window that it turns out to need. Gives those that are resolved."""
        start, step = rows.start[chosen], (rows.stop - rows.start)[chosen] / (steps - 1)
        logs = self.log_density(start[:, None] + step[:, None] * np.arange(steps), rows.spread[chosen, None])
        top = logs.max(axis=1, keepdims=True)
        spectrum = np.abs(np.fft.rfft(np.exp(logs - top), axis=1))
        rows.log_mass[chosen] = top[:, 0] + np.log(spectrum[:, 0] * step)
        # The spectrum falls at least exponentially, so the half of the way that shows vouches for the rest.
        floor = np.maximum(np.exp(-depths / 2), 4 * self.rounding)[:, None]
        quiet_from = steps // 2 + 1 - (spectrum > floor * spectrum[:, :1])[:, ::-1].argmax(axis=1)
        rows.frequency[chosen] = 1.7 * 2 * math.pi * quiet_from / (steps * step)
        heavy = logs > top - depths[:, None]
        before, after = heavy.argmax(axis=1), heavy[:, ::-1].argmax(axis=1)
        rows.start[chosen] += step * np.where(before > 0, before - 1, -0.6 * steps)
        rows.stop[chosen] -= step * np.where(after > 0, after - 1, -0.6 * steps)
        return (before > 0) & (after > 0) & (quiet_from <= steps // 2)

    def _peaks(self, spreads: Array) -> tuple[Array, Array, Array]:
        """Roughly where each row peaks, how wide it is there, and how high: from parabolas through three points."""
        inside = np.clip(self.population.likely_means(spreads), *self.within)
        centres = np.nan_to_num(self.within.offset(self.anchor, inside), nan=0.0, posinf=0.0, neginf=0.0)
        scales = np.hypot(self.narrowest, spreads / math.sqrt(self.pool.repeats.sum()))
        if self.within.has_lower or self.within.has_upper:
            scales = np.minimum(scales, 1.0)
        tops, moving = np.full(len(spreads), -math.inf), np.arange(len(spreads))
        for _ in range(40):
            offsets = centres[moving, None] + scales[moving, None] * np.array([-1.0, 0.0, 1.0])
            left, middle, right = self.log_density(offsets, spreads[moving, None]).T
            bend = np.clip(np.nan_to_num(2 * middle - left - right, nan=1.0), 0.1, 1e4)
            move = np.nan_to_num((right - left) / 2 / bend)
            tops[moving] = middle + np.minimum(bend * move**2 / 2, 1.0)
            centres[moving] += scales[moving] * np.clip(move, -4, 4)
            scales[moving] *= np.where(np.abs(move) > 4, 2.0, bend**-0.5)
            if not len(moving := moving[(np.abs(move) > 1) | (np.abs(np.log(bend)) > 1.5)]):
                break
        return centres, scales, tops
