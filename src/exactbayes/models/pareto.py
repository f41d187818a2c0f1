"""Sizes that follow a power law."""

from __future__ import annotations

import math
from typing import Any

from exactbayes.distributions import Gamma, LogLomax, Pareto
from exactbayes.distributions.arguments import positive
from exactbayes.distributions.batch import spelled
from exactbayes.inference import Constant
from exactbayes.inference.model import single
from exactbayes.models.families.decay import DecayModel
from exactbayes.numerics.elementwise import Real
from exactbayes.statistics import POSITIVE, Column, Input, Math, Stats, Sum, Support, Terms


class ParetoModel(DecayModel):
    """Sizes that follow a power law above a known minimum: P(y > t) = (minimum / t)**shape.

    >>> round(ParetoModel(minimum=10).update([12, 20, 75]).mean(), 6)
    1.037929
    """

    name = "pareto"
    inputs = (Input("y", POSITIVE, "The sizes, none below the minimum."),)
    constants = (Constant("minimum", "The least size possible.", required=True),)
    parameters = ("shape",)
    default_prior_name = "1 / shape"

    def __init__(self, minimum: float, prior: Any = None) -> None:
        self.minimum = single(positive, "minimum", minimum)
        rule = f"a finite number no less than the minimum, {spelled(self.minimum)}"
        self.inputs = (Input("y", Support(rule, lower=self.minimum), self.inputs[0].help),)
        super().__init__(prior)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": Sum(1.0), "events": Sum(1.0), "exposure": Sum(xp.log1p((y - self.minimum) / self.minimum))}

    def log_base(self, stats: Stats) -> Real:
        return -stats.exposure - stats.n * math.log(self.minimum)

    def observation(self, value: Real) -> Pareto:
        return Pareto.unchecked(shape=value, minimum=self.minimum)

    def conjugate_predictive(self, dist: Gamma) -> LogLomax:
        return LogLomax.unchecked(shape=dist.shape, rate=dist.rate, minimum=self.minimum)
