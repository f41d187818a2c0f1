"""Readings with known errors."""

from __future__ import annotations

import numpy as np

from exactbayes.distributions import Normal
from exactbayes.models.families import LocationModel
from exactbayes.numerics.elementwise import Real, real
from exactbayes.statistics import POSITIVE, REAL, Column, Input, Math, Moments, Stats, Sum, Terms


class MeasurementModel(LocationModel):
    """Readings of one quantity, each with its own known error: y ~ Normal(mu, se).

    >>> round(MeasurementModel().update([10, 20], se=[1, 2]).mean(), 9)
    12.0
    """

    name = "measurement"
    inputs = (Input("y", REAL, "The readings."), Input("se", POSITIVE, "The standard error of each reading."))
    conditions = (Input("se", POSITIVE, "The standard error of the new reading."),)
    worth_unit = "readings with a standard error of 1"

    def terms(self, xp: Math, y: Column, se: Column) -> Terms:
        spread = Moments(y, weight=1.0 / se / se, noise=1.0)
        return {"rows": Sum(1.0), "spread": spread, "log_errors": Sum(xp.log(se))}

    def size(self, stats: Stats) -> Real:
        return stats.rows

    def observation(self, value: Real, se: Real) -> Normal:
        return Normal.unchecked(mu=value, sigma=se)

    def conjugate_predictive(self, dist: Normal, se: Real) -> Normal:
        return Normal.unchecked(mu=dist.mu, sigma=real(np.hypot(dist.sigma, se)))
