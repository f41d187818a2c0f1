"""Lifetimes whose hazard changes with age."""

from __future__ import annotations

import math
from typing import Any

from exactbayes.distributions import Burr, Gamma, InverseGamma, Weibull
from exactbayes.distributions.arguments import positive
from exactbayes.errors import AccuracyError
from exactbayes.inference import Constant, Model
from exactbayes.inference.model import single
from exactbayes.models.exponential import EVENT
from exactbayes.models.families.decay import ON_SCALE, DecayModel, ScaleModel, is_on_scale
from exactbayes.numerics.elementwise import Real, exp, log, some
from exactbayes.statistics import POSITIVE, Column, Input, Math, Stats, Sum, Terms


class WeibullModel(Model[Any]):
    """Lifetimes of known shape, some of them cut short: P(y > t) = exp(-rate * t**shape).

    With an InverseGamma prior, or `on_scale=True`, the parameter is scale = 1 / rate instead. That is the mean of
    y**shape, and the characteristic life is scale**(1 / shape).

    >>> round(WeibullModel(shape=2).update([1, 2, 3], event=[1, 1, 0]).dist.rate, 9)
    14.0
    """

    name = "weibull"
    inputs = (Input("y", POSITIVE, "The lifetimes."), EVENT)
    constants = (Constant("shape", "Above 1 the hazard grows with age; below 1 it falls.", required=True), ON_SCALE)
    worth_unit = "events"

    def __new__(cls, shape: float = 1.0, prior: Any = None, on_scale: bool | None = None) -> WeibullModel:
        kind = _OfScale if is_on_scale(on_scale, prior) else _OfRate
        return super().__new__(kind if cls is WeibullModel else cls)

    def __init__(self, shape: float, prior: Any = None, on_scale: bool | None = None) -> None:
        self.shape, self.on_scale = single(positive, "shape", shape), isinstance(self, ScaleModel) or on_scale
        super().__init__(prior)

    def terms(self, xp: Math, y: Column, event: Column) -> Terms:
        logs = xp.log(y)
        return {
            "n": Sum(1.0),
            "events": Sum(event),
            "exposure": Sum(xp.exp(self.shape * logs)),
            "logs": Sum(logs * event),
        }

    def log_base(self, stats: Stats) -> Real:
        return stats.events * math.log(self.shape) + (self.shape - 1) * stats.logs

    def conjugate_update(self, prior: Any, stats: Stats) -> Any:
        if some((stats.n > 0) & ((stats.exposure > 1e300) | (stats.exposure < 1e-300))):
            raise AccuracyError(
                f"y**{self.shape:g} is beyond the range of a float; give y in units that make it near 1"
            )
        return super().conjugate_update(prior, stats)

    def _root(self, scale: Real) -> Real:
        return exp(log(scale) / self.shape)


class _OfRate(WeibullModel, DecayModel):
    higher_means = "shorter times"

    def observation(self, value: Real) -> Weibull:
        return Weibull.unchecked(shape=self.shape, scale=exp(-log(value) / self.shape))

    def conjugate_predictive(self, dist: Gamma) -> Burr:
        return Burr.unchecked(shape=self.shape, events=dist.shape, scale=self._root(dist.rate))


class _OfScale(WeibullModel, ScaleModel):
    def observation(self, value: Real) -> Weibull:
        return Weibull.unchecked(shape=self.shape, scale=self._root(value))

    def conjugate_predictive(self, dist: InverseGamma) -> Burr:
        return Burr.unchecked(shape=self.shape, events=dist.shape, scale=self._root(dist.scale))
