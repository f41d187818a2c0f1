from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions import Normal, NormalInverseGamma, StudentT
from exactbayes.distributions.batch import positive
from exactbayes.inference import Constant, Model
from exactbayes.models.families import LocationModel, LocationScaleModel
from exactbayes.numerics.elementwise import Real, divide, real, sqrt
from exactbayes.statistics import NON_NEGATIVE, REAL, Column, Input, Math, Moments, Stats, Sum, Support, Terms

SIZE = Support("a number of 1 or more", lower=1.0)
ROWS_PER_SQUARED_SKEW = 355  # Kohavi, Deng, Longbotham and Xu (2014): enough for a mean to be nearly Normal


class NormalModel(Model[Any]):
    """Measurements around one unknown mean: y ~ Normal(mu, sigma), with sigma known or not.

    Give the rows as `y`, or sum them up as `mean` and `n`, with `sd` or `variance` if sigma is not known.

    >>> NormalModel(sigma=2).update(mean=11.5, n=16).dist
    Normal(mu=11.5, sigma=0.5)
    """

    name = "normal"
    inputs = (
        Input("y", REAL, "The measurements."),
        Input("mean", REAL, "In place of y: the mean of a sample."),
        Input("sd", NON_NEGATIVE, "Its standard deviation (over n - 1), if sigma is not known."),
        Input("variance", NON_NEGATIVE, "Or its variance (over n - 1)."),
        Input("n", SIZE, "Its size."),
    )
    constants = (Constant("sigma", "The standard deviation of one measurement, if it is known."),)

    def __new__(cls, sigma: float | None = None, prior: Any = None) -> NormalModel:
        return super().__new__(
            cls if cls is not NormalModel else _SigmaUnknown if sigma is None else _SigmaKnown
        )

    def __init__(self, sigma: float | None = None, prior: Any = None) -> None:
        self.sigma: Any = None if sigma is None else float(positive("sigma", sigma))
        super().__init__(prior)


class _SigmaKnown(NormalModel, LocationModel):
    forms = (("y",), ("mean", "n"))

    def terms(self, xp: Math, y: Column = None, mean: Column = None, n: Column = 1.0) -> Terms:
        return {
            "rows": Sum(1.0),
            "spread": Moments(mean if y is None else y, n),
            "log_errors": Sum(xp.log(n) / -2),
        }

    def size(self, stats: Stats) -> Real:
        return stats.spread.weight

    def observation(self, value: Real) -> Normal:
        return Normal.unchecked(mu=value, sigma=self.sigma)

    def conjugate_predictive(self, dist: Normal) -> Normal:
        return Normal.unchecked(mu=dist.mu, sigma=real(np.hypot(dist.sigma, self.sigma)))


class _SigmaUnknown(NormalModel, LocationScaleModel):
    forms = (("y",), ("mean", "sd", "n"), ("mean", "variance", "n"))

    def terms(
        self,
        xp: Math,
        y: Column = None,
        mean: Column = None,
        sd: Column = None,
        variance: Column = None,
        n: Column = 1.0,
    ) -> Terms:
        if y is not None:
            return {"spread": Moments(y)}
        return {"spread": Moments(mean, n, squares=(n - 1) * (variance if sd is None else sd * sd))}

    def observation(self, value: tuple[Real, Real]) -> Normal:
        return Normal.unchecked(mu=value[0], sigma=sqrt(value[1]))

    def conjugate_predictive(self, dist: NormalInverseGamma) -> StudentT:
        spread = sqrt(divide(dist.scale * (dist.count + 1), dist.shape * dist.count))
        return StudentT.unchecked(df=2 * dist.shape, loc=dist.mu, scale=spread)

    def cautions(self, stats: Stats) -> list[str]:
        n = np.atleast_1d(stats.spread.weight)
        skew = np.abs(stats.spread.cubes) * np.sqrt(n) / np.power(stats.spread.squares, 1.5)
        is_plain = skew > np.maximum(1.0, 4 * np.sqrt(6 / n))  # beyond what Normal data show by chance
        if not (short := is_plain & (n < ROWS_PER_SQUARED_SKEW * skew**2)).any():
            return []
        worst = np.where(short, skew, 0.0).argmax()
        return [
            f"The sample is small for its skew of {skew[worst]:.1f}: {n[worst]:,.0f} values, where about"
            f" {float(f'{ROWS_PER_SQUARED_SKEW * skew[worst] ** 2:.2g}'):,.0f} would make the mean nearly Normal. The"
            " tails of the answer are less sure than they look: collect more, or cap the most extreme values."
        ]
