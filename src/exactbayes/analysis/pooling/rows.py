"""The posterior of a population's mean and spread, and its integral over the mean at given spreads."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactbayes.analysis.pooling.hyperprior import Hyperprior, Shape
from exactbayes.analysis.pooling.population import MeanAndSpread
from exactbayes.distributions import Normal
from exactbayes.errors import AccuracyError, ImproperError
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.points import LINE, Points

TOLERANCE = 5e-13  # of each row, as a share of the whole posterior
LEAST_SPREAD = 1e-6  # times the scale: as good as none, since the evidence depends on its square
FAR = 1e30  # times the data's scale, where the posterior has become a power of the spread
FIRST_STEPS = 32
MOST_STEPS = 16_384


class Rows(NamedTuple):
    """At each spread: where the mean lies, as offsets along its unfolded range, and the area that it gives."""

    spread: Array
    start: Array
    stop: Array
    frequency: Array  # equal steps of 2 pi over this integrate the row
    log_mass: Array
    log_width: Array  # what the mass is multiplied by, as a node of a quadrature over the spread

    @property
    def log_share(self) -> Array:
        return self.log_mass + self.log_width

    def chosen(self, index: Array) -> Rows:
        return Rows(*(column[index] for column in self))

    @staticmethod
    def joined(parts: Sequence[Rows]) -> Rows:
        return Rows(*map(np.concatenate, zip(*parts, strict=True)))


class Landscape:
    """Densities here leave out the spread's hyperprior, which is `log_spread`."""

    @quiet
    def __init__(self, population: MeanAndSpread, hyperprior: Hyperprior) -> None:
        self.population = population
        self.log_evidence = population.shortcut(1e-11) or population.distinct.log_evidence  # less a constant
        self.within = hyperprior.mean.support
        width = population.pooled_error * population.range.stretch(population.pooled)
        self.anchor, step = map(float, self.within.placed(population.pooled, width))
        self.narrowest = step / 2
        self.mean = Shape.unchecked(dist=hyperprior.mean, origin=self.anchor)
        self.spread = Shape.unchecked(dist=hyperprior.spread, origin=population.unit)
        marks = [centre + 4 * np.nan_to_num(width) for centre, width in self.spread._landmarks()]
        self.widest = float(max(3 * population.unit, 3 * population.pooled_error, *marks))
        # Offsets grow geometrically from the peak of a hyperprior with heavy tails, as they do from a range's end.
        is_heavy = self.within == LINE and not isinstance(hyperprior.mean, Normal)
        peaks = [(float(centre), float(width)) for centre, width in self.mean._landmarks() if width > 0]
        self._middle, self._knee = (peaks[0][0] - self.anchor, peaks[0][1]) if is_heavy and peaks else (0.0, 0.0)
        # How well the mean is known if there is no spread. No answer has features at a smaller spread than this.
        widths = [width / population.range.stretch(centre) for centre, width in peaks if centre > self.within.lower]
        self.scale = min([population.pooled_error, *widths])
        self.moments = self._finite_moments()

    def place(self, spread: Real) -> Real:
        """The coordinate of the spread: even near zero, and geometric beyond the scale."""
        return np.arcsinh(spread / self.scale)

    def spread_at(self, place: Array) -> Array:
        return self.scale * np.sinh(place)

    @property
    def _bend(self) -> float:
        """The length of offset over which the unfolding bends."""
        return self._knee or (math.inf if self.within == LINE else 1.0)

    def means(self, offsets: Array) -> tuple[Points, Real]:
        """The means at these offsets, and how fast they move along their unfolded range."""
        if not self._knee:
            return Points(self.within, self.anchor, offsets), 1.0
        places = self._middle + self._knee * np.sinh(offsets / self._knee)
        return Points(self.within, self.anchor, places), np.cosh(offsets / self._knee)

    def _offsets(self, means: Array) -> Array:
        places = np.nan_to_num(self.within.offset(self.anchor, np.clip(means, *self.within)), posinf=0.0, neginf=0.0)
        return self._knee * np.arcsinh((places - self._middle) / self._knee) if self._knee else places

    def prior(self, means: Points, spreads: Array) -> Any:
        """Relative to the population's origin."""
        return self.population.prior(means, np.maximum(spreads, LEAST_SPREAD * self.scale))

    def priors(self, offsets: Array, spreads: Array) -> Any:
        return self.population.placed(self.prior(self.means(offsets)[0], spreads))

    def log_density(self, offsets: Array, spreads: Array) -> Array:
        at, speed = self.means(offsets)
        logs = self.log_evidence(self.prior(at, spreads)) + self.mean.unfolded(at) + np.log(speed)
        return np.fmax(logs, -math.inf)

    def log_spread(self, spreads: Array) -> Array:
        return self.spread._logpdf(spreads) + np.zeros_like(spreads)

    def _finite_moments(self) -> int:
        """How many of the spread's first two moments exist. Raises if not even its area does."""
        if not self._fades():
            raise ImproperError(
                "the hierarchy's posterior is improper: nothing in the data bounds the groups' mean. Give it a proper"
                " hyperprior with mean=, or use weak=True; rank does that by itself"
            )
        lower, upper = self.spread.support
        tiny, huge = self.scale / FAR * np.array([10, 1]), self.widest * FAR * np.array([1, 10])
        at_zero = _decay(self.log_spread(tiny) + np.log(tiny)) if lower == 0 else math.inf
        at_infinity = _decay(self.log_spread(huge) + np.log(huge)) if upper == math.inf else math.inf
        if at_infinity < 3:
            at_infinity += _decay(self.rows(huge, tolerance=1e-4).log_mass)
        if at_zero < 0.01:
            raise ImproperError(
                "the hierarchy's posterior is improper, because the spread's hyperprior has infinite mass near zero,"
                " which no data can rule out; give one that has not, such as a flat or a half-Normal one"
            )
        if at_infinity < 0.01:
            raise ImproperError(
                "the hierarchy's posterior is improper: these groups are too few, or too sparse, to bound their own"
                " spread. Give it a proper hyperprior with spread=, or use weak=True; rank does that by itself"
            )
        return int(min(at_infinity - 0.01, 2))

    def _fades(self) -> bool:
        """Whether the density falls away at both ends of the mean's range."""
        far = min(100 * self._bend, 1e20 * self.widest)
        logs = self.log_density(far * np.array([-1.0, 1.0, -2.0, 2.0]), np.full(4, self.population.unit))
        return not np.any(logs[2:] > logs[:2] - 0.1)

    def sharpness(self, rows: Rows, depth: Array) -> Array:
        """The steps for each unit of offset at which a row's priors blend to within exp(-depth)."""
        range_, offsets = self.population.range, np.linspace(rows.start, rows.stop, 17)
        at, speeds = self.means(offsets)
        speed = np.fmax.reduce(speeds * self.within.stretch(at.x) / range_.stretch(at.x) + 0 * offsets)
        skew = (depth / math.pi**2) ** 2 * range_.has_lower  # a wide Beta or Gamma has a sharp shoulder
        return speed * np.sqrt(depth / (2 * math.pi**2 * rows.spread**2) + skew)

    @quiet
    def rows(
        self, spreads: Array, importance: Callable[[Array], Array] = np.zeros_like, tolerance: float = TOLERANCE
    ) -> Rows:
        """Each is only as accurate as it need be: `importance` gives the logs of their shares from rough log masses."""
        centres, scales, tops = self._peaks(spreads)
        rough = tops + np.log(2.5 * scales)
        found = Rows(spreads, centres - scales, centres + scales, 1 / scales, rough, np.zeros(len(spreads)))
        depths = importance(rough) - math.log(tolerance)
        pending, steps = np.flatnonzero((depths > -3) & (tops > -1e13)), FIRST_STEPS
        depths = np.clip(depths, 5.0, 20 - math.log(tolerance))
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
        # Where the spectrum has fallen by a quarter and by a half of the depth tells where it has fallen by all of it.
        floors = np.exp(-np.multiply.outer([0.25, 0.5], np.minimum(depths, 40.0)))[..., None] + 1e-14 * np.abs(top)
        quarter, half = steps // 2 + 1 - (spectrum > floors * spectrum[:, :1])[..., ::-1].argmax(axis=-1)
        cycles = np.clip(3 * half - 2 * quarter, 1.45 * half, 2.2 * half)
        rows.frequency[chosen] = 2 * math.pi * cycles / (steps * step)
        heavy = logs > top - depths[:, None]
        before, after = heavy.argmax(axis=1), heavy[:, ::-1].argmax(axis=1)
        rows.start[chosen] += step * np.where(before > 0, before - 1, -0.6 * steps)
        rows.stop[chosen] -= step * np.where(after > 0, after - 1, -0.6 * steps)
        return (before > 0) & (after > 0) & (half <= steps // 2) & (cycles <= steps)

    def _peaks(self, spreads: Array) -> tuple[Array, Array, Array]:
        """Roughly where each row peaks, how wide it is there, and how high: from parabolas through three points."""
        centres, most = self._offsets(self.population.likely_means(spreads)), 2 * self._bend
        errors = np.hypot(self.narrowest, spreads / math.sqrt(len(self.population.pool.repeats)))
        scales = np.minimum(errors / self.means(centres)[1], most)
        tops, moving = np.full(len(spreads), -math.inf), np.arange(len(spreads))
        for _ in range(40):
            offsets = centres[moving, None] + scales[moving, None] * np.array([-1.0, 0.0, 1.0])
            left, middle, right = self.log_density(offsets, spreads[moving, None]).T
            bend = np.maximum(np.nan_to_num(2 * middle - left - right, nan=1.0), 0.1)
            move = np.nan_to_num((right - left) / 2 / bend)
            tops[moving] = middle + np.minimum(bend * move**2 / 2, 1.0)
            centres[moving] += scales[moving] * np.clip(move, -4, 4)
            growth = np.where(np.abs(move) > 4, 2.0, np.maximum(bend**-0.5, 0.01))
            scales[moving] = np.minimum(scales[moving] * growth, most)
            if not len(moving := moving[(np.abs(move) > 1) | (bend > 4) | ((bend < 0.25) & (scales[moving] < most))]):
                break
        return centres, scales, tops


def _decay(logs: Array) -> float:
    """The power by which a density falls over a tenfold step."""
    return float(np.nan_to_num((logs[0] - logs[1]) / math.log(10), nan=math.inf))
