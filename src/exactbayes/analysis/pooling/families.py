"""The families of priors that can be learned from groups."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from exactbayes.analysis.pooling.hyperprior import FLAT
from exactbayes.analysis.pooling.pool import Pool
from exactbayes.analysis.pooling.population import WEAK_SPREAD, MeanAndSpread, Population, rounded
from exactbayes.distributions import (
    Beta,
    Cauchy,
    Dirichlet,
    Distribution,
    Gamma,
    InverseGamma,
    Law,
    Normal,
    NormalInverseGamma,
)
from exactbayes.errors import DataError, UsageError
from exactbayes.inference import Posterior
from exactbayes.numerics.elementwise import Array, Real, divide, quiet
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import HALF_LINE, LINE, UNIT, Points

MOST_CATEGORIES = 100
REACH = 100.0  # times the groups' usual rate, where the hyperprior of their mean fades


class Chances(MeanAndSpread):
    blank = Beta.improper(a=0, b=0)
    range = UNIT
    spread_words = "sqrt(1/a + 1/b), about the sd of the log odds"

    def worth(self, dist: Beta) -> Real:
        return dist.a + dist.b

    def cells(self, dist: Beta) -> Sequence[Array]:
        return dist.a, dist.b

    def prior(self, mean: Points, spread: Real) -> Beta:
        rest = (1 - mean.anchor) * np.exp(mean.log_ratio(1.0))
        return Beta.unchecked(a=1 / (rest * spread * spread), b=1 / (mean.x * spread * spread))

    def mean_hyperprior(self, weak: bool) -> Distribution:
        """With a flat spread, Beta(1.5, 1.5) is (a + b)**(-5/2) in these coordinates."""
        return Beta(1, 1) if weak else Beta(1.5, 1.5)

    def log_leverage(self, spreads: Array, moments: int) -> Array:
        """A rare event's variance grows many times over before the range bounds it."""
        return 1 / (spreads**-2 - 1 / math.log(self.range.stretch(self.pooled)))


class Rates(MeanAndSpread):
    blank: Law = Gamma.improper(shape=0, rate=0)
    range = HALF_LINE
    spread_words = "the sd of the rates over their mean"
    usual_spread = Cauchy(0, 1)

    def worth(self, dist: Any) -> Real:
        return dist.rate

    def prior(self, mean: Points, spread: Real) -> Law:
        shape = 1 / (spread * spread)
        return Gamma.unchecked(shape=shape, rate=shape / mean.x)

    def mean_hyperprior(self, weak: bool) -> Distribution:
        """Flat on the log, or Jeffreys' if weak. Both fade far beyond the data, or a new group would have no mean."""
        return Gamma.improper(shape=0.5 * weak, rate=_fading(self.pooled, self.centre(self.alone)))

    def log_leverage(self, spreads: Array, moments: int) -> Array:
        """The mean may lie as far out as its hyperprior reaches."""
        return super().log_leverage(spreads, moments) + 2 * math.log(REACH)


class Scales(Rates):
    """The groups' scales are the reciprocals of Gamma rates, and the population's mean is their harmonic mean."""

    blank = InverseGamma.improper(shape=0, scale=0)
    spread_words = "the sd of the scales' reciprocals over their mean"

    def worth(self, dist: InverseGamma) -> Real:
        return dist.shape

    def centre(self, dist: InverseGamma) -> Real:
        return divide(dist.scale, dist.shape)

    def prior(self, mean: Points, spread: Real) -> InverseGamma:
        shape = 1 / (spread * spread)
        return InverseGamma.unchecked(shape=shape, scale=shape * mean.x)

    def mean_hyperprior(self, weak: bool) -> Distribution:
        return InverseGamma.improper(shape=0.5 * weak, scale=_fading(1 / self.pooled, 1 / self.centre(self.alone)))


def _fading(pooled: float, rates: Array) -> float:
    return rounded(1 / REACH / max(pooled, float(np.mean(rates, where=np.isfinite(rates)))))


class Locations(MeanAndSpread):
    blank = FLAT
    range = LINE
    spread_words = "the sd of the groups' true means"

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool)
        seen = self.alone[self.has_data]
        self.unit = math.hypot(np.std(seen.mu), np.median(seen.sigma))
        self.origin = self.pooled

    def worth(self, dist: Normal) -> Real:
        return 1 / dist.sigma / dist.sigma

    def prior(self, mean: Points, spread: Real) -> Normal:
        return Normal.unchecked(mu=mean.minus(self.origin), sigma=spread)

    def mean_hyperprior(self, weak: bool) -> Distribution:
        return Normal(self.pooled, rounded(100 * self.unit)) if weak else FLAT


class Shares(Population):
    """The coordinates are the log odds of each category against the commonest, then the log of the total worth."""

    blank = Dirichlet.improper(alpha=0)
    weak_words = f"uniform on the mean shares, and half-Normal with a scale of {WEAK_SPREAD:g} on sqrt(2 mean(1/alpha))"

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool)
        self.totals = self.alone.alpha.sum(axis=0) + 0.5
        if len(self.totals) > MOST_CATEGORIES:
            raise DataError(
                f"there are {len(self.totals):,} categories, and a prior can be learned for up to {MOST_CATEGORIES};"
                " merge the rare ones"
            )
        self.commonest = int(self.totals.argmax())

    def worth(self, dist: Dirichlet) -> Real:
        return dist.alpha.sum(axis=-1, keepdims=True)

    def centre(self, dist: Dirichlet) -> Real:
        return divide(dist.alpha, self.worth(dist))

    def cells(self, dist: Dirichlet) -> Sequence[Array]:
        return list(np.moveaxis(dist.alpha, -1, 0))

    def prior_at(self, point: Array) -> Dirichlet:
        shares = special.softmax(np.insert(point[..., :-1], self.commonest, 0.0, axis=-1), axis=-1)
        return Dirichlet.unchecked(alpha=shares * np.exp(point[..., -1:]))

    def starts(self) -> Array:
        odds = np.delete(np.log(self.totals / self.totals.max()), self.commonest)
        return np.array([[*odds, worth] for worth in np.arange(math.log(self.totals.sum()) + 14, -4, -1)])

    def log_weak(self, point: Array) -> Array:
        prior = self.prior_at(point)
        spread = np.log(2 * np.mean(1 / prior.alpha, axis=-1)) / 2
        return np.log(self.centre(prior)).sum(axis=-1) + _log_half_normal(spread)


class LocationsAndScales(Population):
    """The coordinates are the mean, and the logs of the means' spread, the usual sd and the variances' spread."""

    blank = NormalInverseGamma.improper(mu=0, count=0, shape=0, scale=0)
    weak_words = (
        "half-Normal on the spread of the means and on the spread of the variances, and nearly flat on the mean and"
        " on the log of the usual variance, all scaled from the data"
    )

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool)
        seen = self.alone[self.has_data]
        self.origin, between = float(np.average(seen.mu, weights=seen.count)), float(np.std(seen.mu))
        varied = seen[seen.scale > 0]
        within = math.sqrt(np.median(2 * varied.scale / (varied.count - 1))) if varied.batch_shape[0] else 0.0
        self.within = within or between or abs(self.origin) or 1.0
        self.unit = math.hypot(between, self.within / math.sqrt(np.median(seen.count)))

    def worth(self, dist: NormalInverseGamma) -> Real:
        return dist.count

    def centre(self, dist: NormalInverseGamma) -> Real:
        return dist.mu

    def prior_at(self, point: Array) -> NormalInverseGamma:
        between, within, unevenness = np.moveaxis(np.exp(point[..., 1:]), -1, 0)
        variance, shape = np.square(self.within * within), 1 / np.square(unevenness)
        count = variance / np.square(self.unit * between)
        return NormalInverseGamma.unchecked(
            mu=self.unit * point[..., 0], count=count, shape=shape, scale=shape * variance
        )

    def starts(self) -> Array:
        return np.array([[0.0, between, 0.0, uneven] for between in np.arange(-12.0, 2) for uneven in (-3, -1, 1)])

    def tempered(self, pool: Pool) -> Pool:
        """Values that tie, as ratings do, show only that they vary less than any that differ; not that they cannot."""
        least = np.min(self.alone.scale, where=self.alone.scale > 0, initial=self.within**2)
        return pool.with_spreads(
            lambda data: data._replace(squares=np.maximum(data.squares, least * (data.weight > 1)))
        )

    def log_weak(self, point: Array) -> Array:
        mean, between, within, unevenness = np.moveaxis(point, -1, 0)
        return _log_half_normal(between) + _log_half_normal(unevenness) - (mean / 100) ** 2 - np.cosh(2 * within) / 50


def _log_half_normal(log_spread: Array) -> Array:
    return log_spread - np.square(np.exp(log_spread) / WEAK_SPREAD) / 2


FAMILIES: dict[type, type[Population]] = {
    Beta: Chances,
    Gamma: Rates,
    InverseGamma: Scales,
    Normal: Locations,
    Dirichlet: Shares,
    NormalInverseGamma: LocationsAndScales,
}


@quiet
def population_of(post: Posterior) -> Population:
    pool = Pool.of(post)
    if (kind := FAMILIES.get(pool.model.family)) is None:
        raise UsageError(
            f"the {pool.model.name} model's prior cannot be learned from groups; those"
            f" that can are {', '.join(family.__name__ for family in FAMILIES)}"
        )
    return kind(pool)
