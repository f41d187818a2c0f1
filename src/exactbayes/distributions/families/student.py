"""Student's t distribution, and the Cauchy, which is its heaviest common case."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions import searches
from exactbayes.distributions.arguments import finite, positive
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.distribution import Anchored
from exactbayes.numerics import surface
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, divide, every, log, log1p, sqrt, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.parallel import blockwise
from exactbayes.numerics.points import Points
from exactbayes.numerics.special import LOG_TWO_PI, log_gamma_peak
from exactbayes.numerics.tails import log_far_beta_tail


class StudentT(Anchored):
    """A bell with heavy tails: the belief about a Normal mean when the variance is unknown too."""

    parameters: ClassVar[tuple[str, ...]] = ("df", "loc", "scale")
    has_one_peak = True
    df: Real
    loc: Real
    scale: Real

    def __init__(self, df: Real, loc: Real = 0.0, scale: Real = 1.0) -> None:
        self._set(df=positive("df", df), loc=finite("loc", loc), scale=positive("scale", scale))

    @property
    def proper(self) -> Any:
        return (self.df > 0) & (self.scale > 0) & (self.scale < math.inf)

    def _logpdf(self, x: Array) -> Real:
        z = np.abs(x - self.loc) / (self.scale * sqrt(self.df))
        fall = np.log1p(z * z) if every(z < 1e100) else where(z < 1e100, np.log1p(z * z), 2 * np.log(z))
        return self._log_peak - (self.df + 1) / 2 * fall

    @cached_property
    def _log_peak(self) -> Real:
        half = self.df / 2
        peaks = log_gamma_peak(half) - log_gamma_peak(half + 0.5) + (half + 0.5) * log1p(divide(0.5, half))
        return peaks - 0.5 - 0.5 * LOG_TWO_PI - log(self.scale)

    def _log_change(self, at: Points) -> Real:
        start, step = (at.anchor - self.loc) / self.scale, at.step / self.scale
        change = step * (2 * start + step) / (self.df + start * start)
        rise = np.log1p(change)
        if change.min() < -0.9:  # far nearer the centre than the anchor is
            exact = np.log((self.df + np.square(at.minus(self.loc) / self.scale)) / (self.df + start * start))
            rise = np.where(change < -0.9, exact, rise)
        return -(self.df + 1) / 2 * rise

    def _tails(self, x: Array) -> tuple[Real, Real]:
        z = (x - self.loc) / self.scale
        small = blockwise(special.stdtr, self.df, -np.abs(z))
        small = self._patch(small, np.abs(z) > 1e100, lambda part, x: np.exp(part._log_far_tail(x, False)), x)
        return where(z < 0, small, 1 - small), where(z < 0, 1 - small, small)

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        df, z = np.broadcast_arrays(self.df, np.abs(x - self.loc) / self.scale)
        near = np.minimum(z, 1e100)  # beyond this the tail is a pure power
        area = log_far_beta_tail(df / 2, 0.5, df / (df + near * near), near * near / (df + near * near))
        return area - math.log(2) - df * np.log(z / near)

    def _quantile(self, p: Real, upper: bool) -> Real:
        x = self.loc + (-1.0 if upper else 1.0) * blockwise(special.stdtrit, self.df, p) * self.scale
        doubtful = (p < 1e-30) | (self.df < 1)
        return self._patch(x, doubtful & self.proper, lambda part, p: searches.quantile(part, p, upper), p)

    def _interval(self, tail: Real) -> Any:
        return [self.loc + z * self.scale for z in surface.intervals(_ends, _quick_ends, tail, self.df)]

    def _hdi(self, level: Real) -> Any:
        return self._interval((1 - level) / 2)

    def _mean(self) -> Real:
        return where(self.df > 1, self.loc, math.nan)

    def _std(self) -> Real:
        spread = self.scale * sqrt(divide(self.df, self.df - 2))
        return where(self.df > 2, spread, where(self.df > 1, math.inf, math.nan))

    def _mode(self) -> Real:
        return self.loc + 0.0

    def _landmarks(self) -> Landmarks:
        return [(self.loc, self.scale)]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return self.loc + self.scale * rng.standard_t(where(self.proper, self.df, 1.0), shape)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "t", self.df, self.loc, self.scale


class Cauchy(StudentT):
    """A prior with tails so heavy that distant data overrule it. It has no mean."""

    parameters = ("loc", "scale")
    df = 1.0

    def __init__(self, loc: Real = 0.0, scale: Real = 1.0) -> None:
        self._set(loc=finite("loc", loc), scale=positive("scale", scale))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "cauchy", self.loc, self.scale


def _ends(tail: Real, df: Real) -> Any:
    z = StudentT.unchecked(df=df, loc=0.0, scale=1.0)._quantile(tail, False)
    return z, -z


def _quick_ends(tail: float, df: Array) -> Array:
    spread = np.where(df > 0, 1 / df, 0.0)
    return np.sinh(surface.interpolated(_scores, tail, spread, spread))


def _scores(tail: float, spread: Array, _: Array) -> Array:
    return np.arcsinh(_ends(tail, 1 / spread))
