from __future__ import annotations

from exactbayes.distributions import LogNormal, LogStudentT, NormalInverseGamma
from exactbayes.models.families import LocationScaleModel
from exactbayes.numerics.elementwise import Real, sqrt
from exactbayes.statistics import POSITIVE, Column, Input, Math, Moments, Stats, Terms


class LogNormalModel(LocationScaleModel):
    """Positive values whose logs are Normal, of unknown mean and variance: log(y) ~ Normal(mu, sqrt(variance)).

    The answers are about mu, and exp(mu) is the median of y. The mean of y, exp(mu + variance / 2), has no finite
    posterior mean, so the predictive's mean is infinite; its quantiles are finite.

    >>> post = LogNormalModel().update([1, 10, 100])
    >>> round(post.predictive().median(), 9), post.predictive().mean()
    (10.0, inf)
    """

    name = "log-normal"
    inputs = (Input("y", POSITIVE, "The values."),)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"spread": Moments(xp.log(y))}

    def log_constant(self, stats: Stats) -> Real:
        return super().log_constant(stats) - stats.spread.weight * stats.spread.mean

    def observation(self, value: tuple[Real, Real]) -> LogNormal:
        return LogNormal.unchecked(mu=value[0], sigma=sqrt(value[1]))

    def conjugate_predictive(self, dist: NormalInverseGamma) -> LogStudentT:
        return LogStudentT.unchecked(**dist.next_value().__getstate__())
