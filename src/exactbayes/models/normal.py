"""Measurements around one mean."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions import (
    Distribution,
    Independent,
    InverseGamma,
    Law,
    Mixture,
    Normal,
    NormalInverseGamma,
    StudentT,
    as_law,
)
from exactbayes.distributions.arguments import finite, positive
from exactbayes.errors import UsageError
from exactbayes.inference import Constant, Model
from exactbayes.inference.model import single
from exactbayes.models.families import LocationModel, LocationScaleModel
from exactbayes.models.families.decay import ScaleModel
from exactbayes.models.pairs.normal import NormalPair
from exactbayes.numerics.elementwise import Real, divide, real, sqrt
from exactbayes.numerics.special import LOG_TWO_PI
from exactbayes.statistics import COUNT, NON_NEGATIVE, REAL, Column, Input, Math, Moments, Stats, Sum, Terms

ROWS_PER_SQUARED_SKEW = 355  # Kohavi, Deng, Longbotham and Xu (2014): enough for a mean to be nearly Normal


class NormalModel(Model[Any]):
    """Measurements around one mean: y ~ Normal(mu, sigma), with sigma known, mu known, or neither.

    Give the rows as `y`, or sum them up as `mean` and `n`, with `sd` or `variance` if sigma is not known. If it is
    `mu` that is known, the answers are about the variance. With neither known, the prior is a `NormalInverseGamma`,
    or any continuous prior on the mean alone, or `Independent(mu=..., variance=InverseGamma(...))`.

    >>> NormalModel(sigma=2).update(mean=11.5, n=16).dist
    Normal(mu=11.5, sigma=0.5)
    """

    name = "normal"
    inputs = (
        Input("y", REAL, "The measurements."),
        Input("mean", REAL, "In place of y: the mean of a sample."),
        Input("sd", NON_NEGATIVE, "Its standard deviation (over n - 1), if sigma is not known."),
        Input("variance", NON_NEGATIVE, "Or its variance (over n - 1)."),
        Input("n", COUNT, "Its size."),
    )
    constants = (
        Constant("sigma", "The standard deviation of one measurement, if it is known."),
        Constant("mu", "Or their mean, if that is known."),
    )

    def __new__(cls, sigma: float | None = None, prior: Any = None, mu: float | None = None) -> NormalModel:
        unknown = _SeparatePriors if prior is not None and _is_separate(as_law(prior)) else _SigmaUnknown
        kind = _SigmaKnown if sigma is not None else unknown if mu is None else _MuKnown
        return super().__new__(kind if cls is NormalModel else cls)

    def __init__(self, sigma: float | None = None, prior: Any = None, mu: float | None = None) -> None:
        if sigma is not None and mu is not None:
            raise UsageError("with both sigma and mu known, nothing is left to learn; give at most one")
        self.mu: Any = None if mu is None else single(finite, "mu", mu)
        self.sigma: Any = None if sigma is None else single(positive, "sigma", sigma)
        super().__init__(prior)

    def observed(self, stats: Stats) -> tuple[Real, Real] | None:
        return (stats.spread.mean, sqrt(stats.spread.squares)) if self.mu is None else None


def _is_separate(prior: Law) -> bool:
    if isinstance(prior, Mixture):
        return _is_separate(prior.components[0])
    return isinstance(prior, (Independent, Distribution))


def _beyond_the_first(xp: Math, n: Column) -> Column:
    """n - 1, but 0 for an empty sample, which is no data."""
    return (n - 1 + xp.sqrt((n - 1) * (n - 1))) / 2


def _squares(xp: Math, n: Column, sd: Column = None, variance: Column = None) -> Column:
    """A sample's squared distances from its own mean, in total."""
    return _beyond_the_first(xp, n) * (variance if sd is None else sd * sd)


class _SigmaKnown(NormalModel, LocationModel):
    forms = (("y",), ("mean", "n"))

    def terms(self, xp: Math, y: Column = None, mean: Column = None, n: Column = 1.0) -> Terms:
        more = _beyond_the_first(xp, n)
        spread = Moments(mean if y is None else y, n, noise=self.sigma * self.sigma)
        return {"rows": Sum(n - more), "spread": spread, "log_errors": Sum(xp.log(1 + more) / -2)}

    def size(self, stats: Stats) -> Real:
        return stats.spread.weight

    def observation(self, value: Real) -> Normal:
        return Normal.unchecked(mu=value, sigma=self.sigma)

    def conjugate_predictive(self, dist: Normal) -> Normal:
        return Normal.unchecked(mu=dist.mu, sigma=real(np.hypot(dist.sigma, self.sigma)))


class _SigmaUnknown(NormalModel, LocationScaleModel):
    forms = (("y",), ("mean", "sd", "n"), ("mean", "variance", "n"))

    def terms(self, xp: Math, y: Column = None, mean: Column = None, n: Column = 1.0, **spread: Column) -> Terms:
        return {"spread": Moments(mean, n, squares=_squares(xp, n, **spread)) if y is None else Moments(y)}

    def observation(self, value: tuple[Real, Real]) -> Normal:
        return Normal.unchecked(mu=value[0], sigma=sqrt(value[1]))

    def conjugate_predictive(self, dist: NormalInverseGamma) -> StudentT:
        return dist.next_value()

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


class _SeparatePriors(NormalPair, _SigmaUnknown):  # type: ignore[misc]
    pass


class _MuKnown(NormalModel, ScaleModel):
    forms = _SigmaUnknown.forms
    parameters = ("variance",)
    default_prior_name = "1 / variance"
    events_each = 0.5

    def terms(self, xp: Math, y: Column = None, mean: Column = None, n: Column = 1.0, **spread: Column) -> Terms:
        gap = (mean if y is None else y) - self.mu
        halves = 0.5 * n * gap * gap
        if y is None:
            halves = halves + 0.5 * _squares(xp, n, **spread)
        return {"n": Sum(n), "events": Sum(0.5 * n), "exposure": Sum(halves)}

    def log_base(self, stats: Stats) -> Real:
        return -stats.events * LOG_TWO_PI

    def observation(self, value: Real) -> Normal:
        return Normal.unchecked(mu=self.mu, sigma=sqrt(value))

    def conjugate_predictive(self, dist: InverseGamma) -> StudentT:
        return StudentT.unchecked(df=2 * dist.shape, loc=self.mu, scale=sqrt(divide(dist.scale, dist.shape)))
