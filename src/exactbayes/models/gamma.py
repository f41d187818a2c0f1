"""Positive, skewed values."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions import BetaPrime, Gamma
from exactbayes.distributions.arguments import positive
from exactbayes.errors import UsageError
from exactbayes.inference import Constant, Model
from exactbayes.inference.model import single
from exactbayes.models.families.decay import DecayModel
from exactbayes.models.families.shape import ShapeModel
from exactbayes.models.pairs.base import Mark
from exactbayes.models.pairs.gamma import GammaPair
from exactbayes.numerics.elementwise import Real, divide, log, share, sqrt
from exactbayes.numerics.on_use import special
from exactbayes.numerics.shapes import gamma_peak_change, inverse_digamma, trigamma
from exactbayes.numerics.special import deviance, log_gamma_peak
from exactbayes.statistics import POSITIVE, Column, FineSum, Input, Math, Stats, Sum, Terms


class GammaModel(Model[Any]):
    """Positive, skewed values: y ~ Gamma(shape, rate), with the shape known, the rate known, or neither.

    With neither, the answers are about the shape, `marginal("rate")` is the other, and the prior is
    `Independent(shape=..., rate=Gamma(...))`.

    >>> GammaModel(shape=2).update([1.5, 4]).dist
    Gamma(shape=4, rate=5.5)
    """

    name = "gamma"
    inputs = (Input("y", POSITIVE, "The values."),)
    constants = (Constant("shape", "The shape, if it is known."), Constant("rate", "Or the rate, if that is known."))

    def __new__(cls, shape: float | None = None, rate: float | None = None, prior: Any = None) -> GammaModel:
        kind = _ShapeKnown if shape is not None else _NeitherKnown if rate is None else _RateKnown
        return super().__new__(kind if cls is GammaModel else cls)

    def __init__(self, shape: float | None = None, rate: float | None = None, prior: Any = None) -> None:
        if shape is not None and rate is not None:
            raise UsageError("with both the shape and the rate known, nothing is left to learn; give at most one")
        self.shape: Any = None if shape is None else single(positive, "shape", shape)
        self.rate: Any = None if rate is None else single(positive, "rate", rate)
        super().__init__(prior)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": Sum(1.0), "exposure": Sum(y), "logs": Sum(xp.log(y))}


class _ShapeKnown(GammaModel, DecayModel):
    @property
    def events_each(self) -> float:  # type: ignore[override]
        return self.shape

    def terms(self, xp: Math, y: Column) -> Terms:
        return super().terms(xp, y) | {"events": Sum(self.shape)}

    def log_base(self, stats: Stats) -> Real:
        return (self.shape - 1) * stats.logs - stats.n * special.gammaln(self.shape)

    def observation(self, value: Real) -> Gamma:
        return Gamma.unchecked(shape=self.shape, rate=value)

    def conjugate_predictive(self, dist: Gamma) -> BetaPrime:
        return BetaPrime.unchecked(a=self.shape, b=dist.shape, scale=dist.rate)


class _RateKnown(GammaModel, ShapeModel):
    parameters = ("shape",)

    def _mean_log(self, stats: Stats) -> Real:
        """Of rate * y."""
        return share(stats.logs, stats.n) + log(self.rate)

    def peak(self, stats: Stats) -> Mark:
        best = inverse_digamma(self._mean_log(stats))
        return best, divide(1.0, sqrt(stats.n * trigamma(best)))

    def log_constant(self, stats: Stats) -> Real:
        best = self.peak(stats)[0]
        each = log_gamma_peak(best) + best * (self._mean_log(stats) - log(best) + 1)
        return stats.n * each - self.rate * stats.exposure - stats.logs

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        best = self.peak(stats)[0]
        tilt = (value - best) * (self._mean_log(stats) - log(best))
        return stats.n * (gamma_peak_change(best, value) - deviance(value, best) + tilt)

    def observation(self, value: Real) -> Gamma:
        return Gamma.unchecked(shape=value, rate=self.rate)


class _NeitherKnown(GammaModel, GammaPair):
    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": FineSum(1.0), "exposure": FineSum(y), "logs": FineSum(xp.log(y))}
