"""What pooling must know of a family of priors: its coordinates and its hyperpriors. Models add nothing to it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from exactbayes.analysis.pooling.hyperprior import FLAT, Hyperprior, Shape
from exactbayes.analysis.pooling.pool import Pool, tallied_evidence
from exactbayes.distributions import Distribution, Law, Normal, Truncated
from exactbayes.distributions.gamma import HALF_LINE
from exactbayes.errors import DataError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.points import Points, Range
from exactbayes.statistics import Stats, Whole

WEAK_SPREAD = 2.0  # the scale of the weak half-Normal, in the population's unit
FEW = 2_000  # groups; beyond this, summing their evidence is worth a shortcut


class Population:
    """The priors that might have given rise to a pool of groups. Coordinates lie along the last axis."""

    blank: Law  # the family's limit that is worth nothing

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.alone = pool.model.conjugate_update(self.blank, pool.stats)  # what each group says by itself
        if not np.any(self.worth(self.alone) > 0):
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

    def cells(self, dist: Any) -> Sequence[Array] | None:
        """The pseudo-counts, for a family that is made of them."""
        return None

    def columns(self, dist: Any) -> Sequence[Array]:
        return self.cells(dist) or np.broadcast_arrays(*(getattr(dist, name) for name in dist.parameters))

    @cached_property
    def distinct(self) -> Pool:
        return self.pool.distinct(self.columns(self.alone))

    @cached_property
    def shortcut(self) -> Callable[[Any], Array] | None:
        cells = self.cells(self.alone)
        if cells is None or len(cells) ** 2 * len(cells[0]) < FEW or (tallied := tallied_evidence(cells)) is None:
            return None
        return lambda priors: tallied(self.cells(priors) or ())


class MeanAndSpread(Population):
    """A family of two parameters, which a hierarchy can integrate over.

    The spread is about the standard deviation of the groups along the line that the mean's range unfolds onto.
    """

    range: ClassVar[Range]
    spread_words: ClassVar[str]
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

    def hyperprior(self, weak: bool = False) -> Hyperprior:
        spread = Normal(0, rounded(WEAK_SPREAD * self.unit)) if weak else FLAT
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
        return sum(Shape.unchecked(dist=dist, origin=at.anchor).unfolded(at) for dist, at in pairs)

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
        return np.where((means > self.range.lower) & (means < self.range.upper), means, self.pooled)

    @cached_property
    def _sampled(self) -> tuple[Array, Array]:
        """The worth and the estimate of some groups that have one."""
        usable = np.flatnonzero(self.worth(self.alone) > 0)
        some = self.alone[usable[:: len(usable) // FEW + 1]]
        return self.worth(some), self.centre(some)


def rounded(scale: float) -> float:
    """A scale as it is printed. Twelve digits keep the answers the same in any units."""
    return float(f"{scale:.12g}")
