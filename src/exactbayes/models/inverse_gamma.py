"""Positive values with a heavy upper tail."""

from __future__ import annotations

import math
from typing import Any

from exactbayes.distributions import BetaPrime, Gamma, InverseGamma
from exactbayes.distributions.arguments import positive
from exactbayes.inference import Constant
from exactbayes.inference.model import single
from exactbayes.models.families.decay import DecayModel
from exactbayes.numerics.elementwise import Real, divide
from exactbayes.statistics import POSITIVE, Column, Input, Math, Stats, Sum, Terms


class InverseGammaModel(DecayModel):
    """Positive values of known shape, with one unknown scale: y ~ InverseGamma(shape, scale).

    >>> InverseGammaModel(shape=3).update([0.5, 2]).dist
    Gamma(shape=6, rate=2.5)
    """

    name = "inverse-gamma"
    inputs = (Input("y", POSITIVE, "The values."),)
    constants = (Constant("shape", "The shape of their distribution.", required=True),)
    parameters = ("scale",)
    default_prior_name = "1 / scale"

    def __init__(self, shape: float, prior: Any = None) -> None:
        self.shape = self.events_each = single(positive, "shape", shape)
        super().__init__(prior)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": Sum(1.0), "events": Sum(self.shape), "exposure": Sum(1.0 / y), "logs": Sum(xp.log(y))}

    def log_base(self, stats: Stats) -> Real:
        return -(self.shape + 1) * stats.logs - stats.n * math.lgamma(self.shape)

    def observation(self, value: Real) -> InverseGamma:
        return InverseGamma.unchecked(shape=self.shape, scale=value)

    def conjugate_predictive(self, dist: Gamma) -> BetaPrime:
        return BetaPrime.unchecked(a=dist.shape, b=self.shape, scale=divide(1.0, dist.rate))
