"""The Gamma distribution: a belief about a rate."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions import searches
from exactbayes.distributions.arguments import fraction, ordered, positive, worth_or_sd
from exactbayes.distributions.distribution import Anchored, Distribution
from exactbayes.numerics import surface
from exactbayes.numerics.elementwise import Array, Real, divide, patch, sqrt, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.parallel import blockwise
from exactbayes.numerics.points import HALF_LINE, Points
from exactbayes.numerics.roots import solve
from exactbayes.numerics.tails import gamma_tails, log_far_gamma_tail, log_gamma_height


class Gamma(Anchored):
    """A belief about a rate that is worth `shape` events in an exposure of `rate`.

    >>> Gamma(3, rate=10).mean()
    0.3
    """

    parameters = ("shape", "rate")
    has_one_peak = True
    support = HALF_LINE
    shape: Real
    rate: Real

    def __init__(self, shape: Real, *, rate: Real) -> None:
        self._set(shape=positive("shape", shape), rate=positive("rate", rate))

    @classmethod
    def from_mean(cls, mean: Real, *, worth: Real | None = None, sd: Real | None = None) -> Gamma:
        """The Gamma with this mean and either this worth, in units of exposure, or this standard deviation."""
        mean = positive("mean", mean)
        worth_or_sd(worth, sd)
        rate = mean / positive("sd", sd) ** 2 if worth is None else positive("worth", worth)
        return cls(mean * rate, rate=rate)

    @classmethod
    def from_interval(cls, lower: Real, upper: Real, level: float = 0.95) -> Gamma:
        """The Gamma that has `level` of its mass between `lower` and `upper`, with equal tails."""
        lower, upper = ordered(positive("lower", lower), positive("upper", upper))
        tail, spread = (1 - fraction("level", level)) / 2, np.log1p((upper - lower) / lower)

        def narrowness(log_shape: Array) -> Array:
            low, high = cls.unchecked(shape=np.exp(log_shape), rate=1.0)._interval(tail)
            return np.log(spread / np.log1p((high - low) / low))

        shape = np.exp(solve(narrowness, 2 * np.log(-2 * special.ndtri(tail) / spread)))
        return cls(shape, rate=cls(shape, rate=1.0).isf(tail) / upper)

    @property
    def proper(self) -> Any:
        return (self.shape > 0) & (self.rate > 0)

    def _logpdf(self, x: Array) -> Real:
        heights = log_gamma_height(self.shape, self.rate * x) - np.log(x)
        heights = self._patch(heights, np.logical_not(self.proper), Gamma._log_kernel, x)
        return patch(
            heights, x == 0, lambda shape, rate: special.xlogy(shape - 1, 0) + np.log(rate), self.shape, self.rate
        )

    def _log_kernel(self, x: Array) -> Real:
        """What stands for the log density where there is no area to divide by."""
        return (self.shape - 1) * np.log(x) - self.rate * x

    def _log_change(self, at: Points) -> Real:
        return (self.shape - 1) * at.log_ratio(0.0) - self.rate * at.step

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return blockwise(gamma_tails, self.shape, self.rate * x)

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return log_far_gamma_tail(*np.broadcast_arrays(self.shape, self.rate * x))

    def _quantile(self, p: Real, upper: bool) -> Real:
        x = blockwise(special.gammainccinv if upper else special.gammaincinv, self.shape, p)
        doubtful = ((self.shape > 1e4) & (p < 1e-4)) | (p < 1e-30)
        return self._patch(x / self.rate, doubtful & self.proper, lambda part, p: searches.quantile(part, p, upper), p)

    def _interval(self, tail: Real) -> Any:
        return [end / self.rate for end in surface.intervals(_ends, _quick_ends, tail, self.shape)]

    def _mean(self) -> Real:
        return divide(self.shape, self.rate)

    def _std(self) -> Real:
        return divide(sqrt(self.shape), self.rate)

    def _mode(self) -> Real:
        return np.maximum(self.shape - 1, 0.0) / self.rate

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return rng.standard_gamma(where(self.proper, self.shape, 1.0), shape) / self.rate

    def _in_scipy(self) -> tuple[Any, ...]:
        return "gamma", self.shape, 0.0, 1 / self.rate


def _ends(tail: Real, shape: Real) -> Any:
    return Distribution._interval(Gamma.unchecked(shape=shape, rate=1.0), tail)


def _quick_ends(tail: float, shape: Array) -> Array:
    spread = 1 / np.sqrt(shape)
    return shape * np.exp(spread * surface.interpolated(_log_scores, tail, spread, spread))


def _log_scores(tail: float, spread: Array, _: Array) -> Array:
    """How many `spread`s each end lies from the log of the mean."""
    return np.log(np.array(_ends(tail, spread**-2)) * spread**2) / spread
