"""Angles and directions."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from exactbayes.distributions import Distribution, Mixture, VonMises, VonMisesSum
from exactbayes.distributions.arguments import finite, positive
from exactbayes.distributions.families.von_mises import Angular, Wrapped, is_on_a_turn, log_peak, nearest, versine
from exactbayes.errors import UsageError
from exactbayes.inference import Constant, Model
from exactbayes.inference.model import single
from exactbayes.models.families.shape import ShapeModel
from exactbayes.models.pairs.base import Mark
from exactbayes.models.pairs.von_mises import VonMisesPair, aligned, gain, kappa_peak, resultant
from exactbayes.numerics.elementwise import Real, every, share
from exactbayes.numerics.points import Points, Range
from exactbayes.numerics.shapes import angle_gap
from exactbayes.statistics import REAL, Column, FineSum, Input, Math, Stats, Sum, Terms


class VonMisesModel(Model[Any]):
    """Angles in radians around one direction: y ~ VonMises(mu, kappa), with kappa known, mu known, or neither.

    A direction is reported within half a turn of the prior's centre, which is 0 by default, and its interval runs
    on past pi where it must. `prob` between two angles is that of the arc, on any turn. With neither known, the
    answers are about mu, `marginal("kappa")` is the other, and the prior is
    `Independent(mu=VonMises(...), kappa=...)`.

    >>> round(VonMisesModel(kappa=4).update([0.1, 0.5, 0.3 + 2 * math.pi]).mean(), 9)
    0.3
    """

    name = "von-mises"
    inputs = (Input("y", REAL, "The angles, in radians."),)
    constants = (
        Constant("kappa", "The concentration, about 1 / variance, if it is known."),
        Constant("mu", "Or the direction in radians, if that is known."),
    )

    def __new__(cls, kappa: float | None = None, mu: float | None = None, prior: Any = None) -> VonMisesModel:
        kind = _KappaKnown if kappa is not None else _NeitherKnown if mu is None else _MuKnown
        return super().__new__(kind if cls is VonMisesModel else cls)

    def __init__(self, kappa: float | None = None, mu: float | None = None, prior: Any = None) -> None:
        if kappa is not None and mu is not None:
            raise UsageError("with both kappa and mu known, nothing is left to learn; give at most one")
        self.kappa: Any = None if kappa is None else single(positive, "kappa", kappa)
        self.mu: Any = None if mu is None else single(finite, "mu", mu)
        super().__init__(prior)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": FineSum(1.0), "cosines": FineSum(xp.cos(y)), "sines": FineSum(xp.sin(y))}

    def estimate(self, dist: Any) -> Distribution:
        """A mixture's parts lie each on a turn of its own, and a prior may span several. They are gathered onto one."""
        direction = super().estimate(dist)
        if self.mu is not None or isinstance(direction, Angular):
            return direction
        if isinstance(direction, Mixture) and all(map(is_on_a_turn, direction.components)):
            return Wrapped(direction, direction.median())
        if not _goes_round(direction):
            return direction
        return Wrapped(direction, nearest(direction.mode(), sum(direction.support) / 2))

    def predict(self, dist: Any, conditions: Mapping[str, Any], stats: Stats | None = None) -> Distribution:
        """Parts that lie on different turns are gathered onto one."""
        data = super().predict(dist, conditions, stats)
        if self.mu is not None or isinstance(data, Angular):
            return data
        direction = super().estimate(dist)
        return Wrapped(data, direction.median(), direction._landmarks())


def _goes_round(dist: Distribution) -> bool:
    lower, upper = dist.support
    return dist.by_quadrature and not dist._atoms() and every(dist.proper & (upper - lower > math.tau - 1e-9))


class _KappaKnown(VonMisesModel):
    family = VonMises
    parameters = ("mu",)
    range = Range(-3 * math.pi, 3 * math.pi)  # room for a whole turn around any usual centre
    default_prior_name = "uniform"

    def default_prior(self) -> VonMises:
        return VonMises(0, 0)

    def _pull(self, stats: Stats) -> VonMises:
        """The likelihood has the shape of this density."""
        direction, length = resultant(stats)
        return VonMises.unchecked(mu=direction, kappa=self.kappa * length)

    def log_constant(self, stats: Stats) -> Real:
        return stats.n * log_peak(self.kappa) - self.kappa * (stats.n - resultant(stats)[1])

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        pull = self._pull(stats)
        return -pull.kappa * versine(value - pull.mu)

    def log_kernel_change(self, at: Points, stats: Stats) -> Real:
        return self._pull(stats)._log_change(at)

    def peak(self, stats: Stats) -> Mark:
        return self._pull(stats)._landmarks()[0]

    def peaks(self, stats: Stats) -> list[Mark]:
        centre, width = self.peak(stats)
        return [(centre + turns * math.tau, width) for turns in (0, -1, 1)]

    def conjugate_update(self, prior: VonMises, stats: Stats) -> VonMises:
        pull = self._pull(stats)
        return aligned(prior.pulled(pull.mu, pull.kappa), self.prior, pull.mu, pull.kappa)

    def conjugate_evidence(self, prior: VonMises, stats: Stats) -> Real:
        pull = self._pull(stats)
        return prior.log_mean_pull(pull.mu, pull.kappa)

    def conjugate_worth(self, prior: VonMises) -> Real:
        return prior.kappa * (1 - angle_gap(prior.kappa)) / (self.kappa * (1 - angle_gap(self.kappa)))

    def observation(self, value: Real) -> VonMises:
        return VonMises.unchecked(mu=value, kappa=self.kappa)

    def conjugate_predictive(self, dist: VonMises) -> VonMisesSum:
        return VonMisesSum.unchecked(mu=dist.mu, certainty=dist.kappa, kappa=self.kappa)


class _MuKnown(VonMisesModel, ShapeModel):
    parameters = ("kappa",)

    def terms(self, xp: Math, y: Column) -> Terms:
        half = xp.sin((y - self.mu) / 2.0)
        return {"n": Sum(1.0), "versines": Sum(2.0 * half * half)}

    def peak(self, stats: Stats) -> Mark:
        return kappa_peak(share(stats.versines, stats.n), stats.n)

    def log_constant(self, stats: Stats) -> Real:
        best = self.peak(stats)[0]
        return stats.n * log_peak(best) - best * stats.versines

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        return stats.n * gain(value, self.peak(stats)[0], share(stats.versines, stats.n))

    def observation(self, value: Real) -> VonMises:
        return VonMises.unchecked(mu=self.mu, kappa=value)


class _NeitherKnown(VonMisesModel, VonMisesPair):
    pass
