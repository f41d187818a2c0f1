"""Waiting times at a constant hazard."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions import BetaPrime, Gamma, InverseGamma
from exactbayes.inference import Model
from exactbayes.models.families.decay import ON_SCALE, DecayModel, ScaleModel, is_on_scale
from exactbayes.numerics.elementwise import Real, divide
from exactbayes.statistics import NON_NEGATIVE, OUTCOME, Column, Input, Math, Stats, Sum, Terms

EVENT = Input("event", OUTCOME, "1 if the event came at that time, 0 if the wait was cut short.", default=1.0)


class ExponentialModel(Model[Any]):
    """Waiting times, some of them cut short, at one unknown rate: y ~ Exponential(rate).

    With an InverseGamma prior, or `on_scale=True`, the parameter is the mean wait instead: scale = 1 / rate.

    >>> ExponentialModel().update([6, 7, 10], event=[1, 1, 0]).dist
    Gamma(shape=2, rate=23)
    """

    name = "exponential"
    inputs = (Input("y", NON_NEGATIVE, "The waiting times."), EVENT)
    constants = (ON_SCALE,)
    worth_unit = "events"

    def __new__(cls, prior: Any = None, on_scale: bool | None = None) -> ExponentialModel:
        kind = _OfScale if is_on_scale(on_scale, prior) else _OfRate
        return super().__new__(kind if cls is ExponentialModel else cls)

    def __init__(self, prior: Any = None, on_scale: bool | None = None) -> None:
        self.on_scale = isinstance(self, ScaleModel) or on_scale
        super().__init__(prior)

    def terms(self, xp: Math, y: Column, event: Column) -> Terms:
        return {"n": Sum(1.0), "events": Sum(event), "exposure": Sum(y)}

    def log_base(self, stats: Stats) -> Real:
        return 0.0


class _OfRate(ExponentialModel, DecayModel):
    higher_means = "shorter times"

    def observation(self, value: Real) -> Gamma:
        return Gamma.unchecked(shape=1.0, rate=value)

    def conjugate_predictive(self, dist: Gamma) -> BetaPrime:
        return BetaPrime.unchecked(a=1.0, b=dist.shape, scale=dist.rate)


class _OfScale(ExponentialModel, ScaleModel):
    def observation(self, value: Real) -> Gamma:
        return Gamma.unchecked(shape=1.0, rate=divide(1.0, value))

    def conjugate_predictive(self, dist: InverseGamma) -> BetaPrime:
        return BetaPrime.unchecked(a=1.0, b=dist.shape, scale=dist.scale)
