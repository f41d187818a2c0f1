"""The joint posterior density of a population's mean and spread, and the coordinates in which it is smooth."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.analysis.pooling.hyperprior import Hyperprior, Shape
from exactbayes.analysis.pooling.population import MeanAndSpread
from exactbayes.distributions import Normal
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.points import LINE, Points

LEAST_SPREAD = 1e-6  # times the scale: as good as none, since the evidence depends on its square


class Landscape:
    """The mean's coordinate is an offset along its unfolded range, and the spread's is a place.

    Densities here leave out the spread's hyperprior, which is `log_spread`.
    """

    @quiet
    def __init__(self, population: MeanAndSpread, hyperprior: Hyperprior) -> None:
        self.population, self.within = population, hyperprior.mean.support
        self.log_evidence = population.shortcut(1e-11) or population.distinct.log_evidence  # less a constant
        error = population.pooled_error * population.range.stretch(population.pooled)
        self.anchor, self._error = map(float, self.within.placed(population.pooled, error))
        self.mean = Shape.unchecked(dist=hyperprior.mean, origin=self.anchor)
        self.spread = Shape.unchecked(dist=hyperprior.spread, origin=population.unit)

        # The spread's posterior has its features between `scale` and `widest`. The first is how well the mean would be
        # known if there were no spread.
        peaks = [(float(centre), float(width)) for centre, width in self.mean._landmarks() if width > 0]
        widths = [width / population.range.stretch(centre) for centre, width in peaks if centre > self.within.lower]
        reaches = [centre + 4 * np.nan_to_num(width) for centre, width in self.spread._landmarks()]
        self.scale = min([population.pooled_error, *widths])
        self.widest = float(max(3 * population.unit, 3 * population.pooled_error, *reaches))

        # Offsets grow geometrically from the peak of a hyperprior with heavy tails, as they do from a range's end.
        is_heavy = self.within == LINE and not isinstance(hyperprior.mean, Normal)
        self._middle, self._knee = (peaks[0][0] - self.anchor, peaks[0][1]) if is_heavy and peaks else (0.0, 0.0)
        self.bend = self._knee or (math.inf if self.within == LINE else 1.0)  # the offset over which the line bends

    def place(self, spread: Real) -> Real:
        """The coordinate of the spread: even near zero, and geometric beyond the scale."""
        return np.arcsinh(spread / self.scale)

    def spread_at(self, place: Array) -> Array:
        return self.scale * np.sinh(place)

    def means(self, offsets: Array) -> tuple[Points, Real]:
        """The means at these offsets, and how fast they move along their unfolded range."""
        if not self._knee:
            return Points(self.within, self.anchor, offsets), 1.0
        along = self._middle + self._knee * np.sinh(offsets / self._knee)
        return Points(self.within, self.anchor, along), np.cosh(offsets / self._knee)

    def likely_offsets(self, spreads: Array) -> tuple[Array, Array]:
        """A first guess at where the mean lies at each spread, and at its error there."""
        means = np.clip(self.population.likely_means(spreads), *self.within)
        along = np.nan_to_num(self.within.offset(self.anchor, means), posinf=0.0, neginf=0.0)
        offsets = self._knee * np.arcsinh((along - self._middle) / self._knee) if self._knee else along
        errors = np.hypot(self._error / 2, spreads / math.sqrt(len(self.population.pool.repeats)))
        return offsets, errors / self.means(offsets)[1]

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
