"""Models of a positive rate, with a Gamma prior."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.distributions import Gamma, Law
from exactbayes.errors import AccuracyError
from exactbayes.inference import Model
from exactbayes.numerics.elementwise import Real, divide, log, some, sqrt
from exactbayes.numerics.points import HALF_LINE, Points
from exactbayes.numerics.special import deviance, log_gamma_evidence
from exactbayes.statistics import Stats


class RateModel(Model[Gamma]):
    """The likelihood is rate**events * exp(-rate * exposure). A subclass's terms include those two."""

    family = Gamma
    range = HALF_LINE

    def reference_priors(self) -> dict[str, Law]:
        shapes = {"flat": 1, "1 / sqrt(rate)": 0.5, "1 / rate": 0}
        return {name: Gamma.improper(shape=shape, rate=0) for name, shape in shapes.items()}

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> Gamma:
        return weak_gamma(stats, runs)

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        return -deviance(stats.events, stats.exposure * value)

    def log_kernel_change(self, at: Points, stats: Stats) -> Real:
        return stats.events * at.log_ratio(0.0) - stats.exposure * at.step

    def peak(self, stats: Stats) -> tuple[Real, Real]:
        return divide(stats.events + 0.5, stats.exposure), divide(sqrt(stats.events + 0.5), stats.exposure)

    def conjugate_update(self, prior: Gamma, stats: Stats) -> Gamma:
        if some(stats.exposure == math.inf):
            raise AccuracyError("the values add up to more than a float can hold; give them in other units")
        return Gamma.unchecked(shape=prior.shape + stats.events, rate=prior.rate + stats.exposure)

    def conjugate_evidence(self, prior: Gamma, stats: Stats) -> Real:
        return log_gamma_evidence(prior.shape, prior.rate, stats.events, stats.exposure)


def weak_gamma(stats: Stats, runs: Stats | None) -> Gamma:
    """Half an event at the data's rate, or less where that is needed to reach the rates of the faster runs."""
    high = overall = divide(stats.events + 0.5, stats.exposure)
    if runs is not None and (timed := runs.exposure > 0).any():
        high = max(overall, float(np.quantile(runs.events[timed] / runs.exposure[timed], 0.9)))
    shape = 1 / (2 + log(high / overall))
    return Gamma.unchecked(shape=shape, rate=shape / high)
