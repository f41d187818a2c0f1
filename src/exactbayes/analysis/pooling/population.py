"""What pooling must know of a family of priors: its coordinates and its hyperpriors. Models add nothing to it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from exactbayes.analysis.origin import moved
from exactbayes.analysis.pooling.hyperprior import FLAT, Hyperprior, Shape
from exactbayes.analysis.pooling.pool import Pool, distinct, tallied_evidence
from exactbayes.distributions import Distribution, Law, Normal, Truncated
from exactbayes.errors import DataError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.points import HALF_LINE, Points, Range
from exactbayes.statistics import Stats, Whole

WEAK_SPREAD = 2.0  # the scale of the weak half-Normal, in the population's unit
SAMPLE = 2_000  # groups that are enough for a first guess


class Population:
    """The priors that might have given rise to a pool of groups. Coordinates lie along the last axis."""

    blank: Law  # the family's limit that is worth nothing
    origin = 0.0  # priors are weighed relative to this, since a float holds a mean of 1e12 ± 1 too coarsely

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.alone = pool.model.conjugate_update(self.blank, pool.stats)  # what each group says by itself
        self.has_data = self.worth(self.alone) > 0
        if not self.has_data.any():
            raise DataError("no group has any data, so there is nothing to learn a prior from")

    def worth(self, dist: Any) -> Real:
        """The weight that a member of the family puts on its centre. Data add to it."""
        raise NotImplementedError

    def centre(self, dist: Any) -> Real:
        return dist._mean()

    def prior_at(self, point: Array) -> Any:
        raise NotImplementedError

    def starts(self) -> Array:
        """Rough guesses, the first of them with no spread to speak of."""
        raise NotImplementedError

    def log_weak(self, point: Array) -> Array:
        """The log density of the coordinates under the weak hyperprior, which fades in every direction."""
        raise NotImplementedError

    @property
    def weak_words(self) -> str:
        raise NotImplementedError

    def placed(self, prior: Any) -> Any:
        """A prior that was relative to the origin, in the data's own terms."""
        return moved(prior, self.origin) if self.origin else prior

    def tempered(self, pool: Pool) -> Pool:
        """The groups as the weak fit sees them."""
        return pool

    def cells(self, dist: Any) -> Sequence[Array] | None:
        """The pseudo-counts, for a family that is made of them."""
        return None

    @cached_property
    def alike(self) -> tuple[Array, Array]:
        """One group for each different result, and which of those each group is."""
        own = (getattr(self.alone, name) for name in self.alone.parameters)
        return distinct(self.cells(self.alone) or np.broadcast_arrays(*own))

    @cached_property
    def distinct(self) -> Pool:
        """Relative to the origin."""
        first, places = self.alike
        pool = Pool(self.pool.model, self.pool.stats[first], np.bincount(places).astype(np.float64))
        return pool.with_spreads(lambda data: data._replace(pivot=data.pivot - self.origin))

    def shortcut(self, noise: float) -> Callable[[Any], Array] | None:
        """A quicker `Pool.log_evidence`, less a constant, if there is one whose rounding is within `noise`."""
        cells = self.cells(self.alone)
        if cells is None or (tallied := tallied_evidence(cells, noise)) is None:
            return None
        return lambda priors: tallied(self.cells(priors) or ())


class MeanAndSpread(Population):
    """A family of two parameters, which a hierarchy can integrate over.

    The spread is about the standard deviation of the groups along the line that the mean's range unfolds onto.
    """

    range: ClassVar[Range]
    spread_words: ClassVar[str]
    usual_spread: ClassVar[Distribution] = FLAT  # the default hyperprior, of which the half above zero is used
    unit = 1.0  # of that line

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool)
        together = Stats.combine([pool.stats], Whole(len(pool.repeats)))
        centre, width = pool.model.peak(together)
        self.pooled = float(centre)  # the mean if there were no spread
        self.pooled_error = float(width / self.range.stretch(centre))

    def prior(self, mean: Points, spread: Real) -> Any:
        raise NotImplementedError

    def mean_hyperprior(self, weak: bool) -> Distribution:
        raise NotImplementedError

    def log_leverage(self, spreads: Array, moments: int) -> Array:
        """How much more than its weight a prior may count in a new group's variance or, with one moment, its mean."""
        return moments * np.log(np.hypot(1.0, spreads / self.unit))

    def hyperprior(self, weak: bool = False) -> Hyperprior:
        spread = Normal(0, rounded(WEAK_SPREAD * self.unit)) if weak else self.usual_spread
        return Hyperprior(self.mean_hyperprior(weak), Truncated(spread, lower=0))

    @cached_property
    def weak(self) -> Hyperprior:
        return self.hyperprior(weak=True)

    @property
    def weak_words(self) -> str:
        return f"{self.weak.words}, where the spread is {self.spread_words}"

    def _points(self, point: Array) -> tuple[Points, Points]:
        mean = Points(self.range, self.pooled, self.unit * point[..., 0])
        return mean, Points(HALF_LINE, self.unit, point[..., 1])

    def prior_at(self, point: Array) -> Any:
        mean, spread = self._points(point)
        return self.prior(mean, spread.x)

    def log_weak(self, point: Array) -> Array:
        pairs = zip(self.weak, self._points(point), strict=True)
        mean, spread = (Shape.unchecked(dist=dist, origin=at.anchor).unfolded(at) for dist, at in pairs)
        return mean + spread

    def starts(self) -> Array:
        logs = np.arange(math.log(min(self.pooled_error / self.unit, 1.0)) - 7, 2.5, 0.5)
        offsets = self.range.offset(self.pooled, self.likely_means(self.unit * np.exp(logs)))
        return np.stack([offsets / self.unit, logs], axis=-1)

    def likely_means(self, spreads: Array) -> Array:
        """At each spread, the groups' own estimates, weighed by how little they would be shrunk."""
        worths, estimates = self._sampled
        weights = worths / (
            worths + self.worth(self.prior(Points(self.range, self.pooled, np.zeros(1)), spreads[:, None]))
        )
        means = weights @ estimates / weights.sum(axis=-1)
        return means + (self.pooled - means) / (10 * len(worths))  # never quite at an end of the range

    @cached_property
    def _sampled(self) -> tuple[Array, Array]:
        """The worth and the estimate of some groups that have one."""
        usable = np.flatnonzero(self.has_data)
        some = self.alone[usable[:: len(usable) // SAMPLE + 1]]
        return self.worth(some), self.centre(some)


def rounded(scale: float) -> float:
    """A scale as it is printed. Twelve digits keep the answers the same in any units."""
    return float(f"{scale:.12g}")
