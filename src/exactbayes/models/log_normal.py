"""Positive values whose logs are Normal."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions import LogNormal, LogStudentT, NormalInverseGamma
from exactbayes.models.families import LocationScaleModel
from exactbayes.numerics.elementwise import Real, divide, some, sqrt, where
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
    plain_name = "mean log"
    inputs = (Input("y", POSITIVE, "The values."),)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"spread": Moments(xp.log(y)), "raw": Moments(y)}

    def log_kernel(self, value: Any, stats: Stats) -> Real:
        return super().log_kernel(value, _refined(stats))

    def conjugate_update(self, prior: NormalInverseGamma, stats: Stats) -> NormalInverseGamma:
        return super().conjugate_update(prior, _refined(stats))

    def conjugate_evidence(self, prior: NormalInverseGamma, stats: Stats) -> Real:
        return super().conjugate_evidence(prior, _refined(stats))

    def log_constant(self, stats: Stats) -> Real:
        return super().log_constant(stats) - stats.spread.weight * stats.spread.mean

    def observation(self, value: tuple[Real, Real]) -> LogNormal:
        return LogNormal.unchecked(mu=value[0], sigma=sqrt(value[1]))

    def conjugate_predictive(self, dist: NormalInverseGamma) -> LogStudentT:
        return LogStudentT.unchecked(**dist.next_value().__getstate__())


def _refined(stats: Stats) -> Stats:
    """Logs round away the differences between values such as 1e9 ± 1, whose own moments then give the logs'."""
    logs, raw = stats.spread, stats.raw
    if not some(is_tight := logs.squares < 1e-10 * logs.weight):
        return stats
    series = divide(raw.squares - divide(raw.cubes, raw.mean), raw.mean * raw.mean)
    blur = 4e-16 * abs(logs.mean) * sqrt(logs.weight)  # the most that rounding can have moved the root of the squares
    is_better = is_tight & (abs(sqrt(series) - sqrt(logs.squares)) <= blur)
    return Stats({"spread": logs._replace(squares=where(is_better, series, logs.squares))})
