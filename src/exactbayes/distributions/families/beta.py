"""The Beta distribution: a belief about a proportion."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions import searches
from exactbayes.distributions.arguments import checked, fraction, ordered, positive, worth_or_sd
from exactbayes.distributions.distribution import Anchored, Distribution
from exactbayes.numerics import surface
from exactbayes.numerics.elementwise import Array, Real, divide, patch, real, some, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.parallel import blockwise
from exactbayes.numerics.points import UNIT, Points
from exactbayes.numerics.roots import solve
from exactbayes.numerics.tails import beta_tails, log_beta_height, log_far_beta_tail, nudged


class Beta(Anchored):
    """A belief about a proportion that is worth `a` successes and `b` failures.

    >>> Beta(8, 4).sf(0.5)
    0.88671875
    """

    parameters = ("a", "b")
    has_one_peak = True
    support = UNIT
    a: Real
    b: Real

    def __init__(self, a: Real, b: Real) -> None:
        self._set(a=positive("a", a), b=positive("b", b))

    @classmethod
    def from_mean(cls, mean: Real, *, worth: Real | None = None, sd: Real | None = None) -> Beta:
        """The Beta with this mean and either this worth in observations or this standard deviation."""
        mean = fraction("mean", mean)
        worth_or_sd(worth, sd)
        if worth is None:
            most = np.sqrt(mean * (1 - mean))
            sd = checked("sd", sd, f"above 0 and below {np.min(most):.6g} at this mean", lambda x: (x > 0) & (x < most))
            worth = mean * (1 - mean) / sd**2 - 1
        worth = positive("worth", worth)
        return cls(mean * worth, (1 - mean) * worth)

    @classmethod
    def from_interval(cls, lower: Real, upper: Real, level: float = 0.95) -> Beta:
        """The Beta that has `level` of its mass between `lower` and `upper`, with equal tails."""
        lower, upper = ordered(fraction("lower", lower), fraction("upper", upper))
        tail = (1 - fraction("level", level)) / 2
        centre, spread = special.logit(lower), special.logit(upper) - special.logit(lower)

        def with_lower_end(log_worth: Array) -> Beta:
            def member(shift: Array) -> Beta:
                odds = centre + spread * shift
                return cls.unchecked(
                    a=np.exp(log_worth) * special.expit(odds), b=np.exp(log_worth) * special.expit(-odds)
                )

            return member(
                solve(lambda shift: np.log(tail) - member(shift)._log_tail(lower, False), 0.5 + 0 * log_worth)
            )

        guess = np.log((2 * special.ndtri(tail) / spread) ** 2 / ((lower + upper) / 2 * (1 - (lower + upper) / 2)))
        found = with_lower_end(solve(lambda x: np.log(tail) - with_lower_end(x)._log_tail(upper, True), guess))
        return cls(found.a, found.b)

    @property
    def proper(self) -> Any:
        return (self.a > 0) & (self.b > 0)

    def _logpdf(self, x: Array) -> Real:
        heights = log_beta_height(self.a, self.b, x, 1 - x) - np.log(x * (1 - x))
        return patch(heights, (x == 0) | (x == 1), _log_density_at_an_end, self.a, self.b, x)

    def _log_change(self, at: Points) -> Real:
        return (self.a - 1) * at.log_ratio(0.0) + (self.b - 1) * at.log_ratio(1.0)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return blockwise(lambda a, b, x: beta_tails(a, b, x, 1 - x), self.a, self.b, x)

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return log_far_beta_tail(*np.broadcast_arrays(self.a, self.b, x, 1 - x))

    def _quantile(self, p: Real, upper: bool) -> Real:
        inverse = special.betainccinv if upper else special.betaincinv
        x = real(blockwise(inverse, nudged(self.a), nudged(self.b), p))
        doubtful = _is_doubtful(self.a, self.b, p, x) & self.proper
        return self._patch(x, doubtful, lambda part, p: searches.quantile(part, p, upper), p)

    def _interval(self, tail: Real) -> Any:
        return surface.intervals(_ends, _quick_ends, tail, self.a, self.b)

    def _mean(self) -> Real:
        return divide(self.a, self.a + self.b)

    def _var(self) -> Real:
        total = self.a + self.b
        return divide(self.a, total) * divide(self.b, total) / (total + 1)

    def _mode(self) -> Real:
        a, b = self.a, self.b
        return where((a > 1) & (b > 1), divide(a - 1, a + b - 2), where(a == b, math.nan, where(a < b, 0.0, 1.0)))

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        if (proper := self.proper) is True:
            return rng.beta(self.a, self.b, shape or None)
        return rng.beta(where(proper, self.a, 1.0), where(proper, self.b, 1.0), shape)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "beta", self.a, self.b


def _log_density_at_an_end(a: Array, b: Array, x: Array) -> Array:
    return special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) + np.log(np.where(x == 0, b, a))


def _is_doubtful(a: Real, b: Real, p: Real, x: Real) -> Any:
    """Where SciPy's quantile x may be wrong."""
    return (a + b > 1e9) | (x != x) | (p < 1e-30)


def _ends(tail: Real, a: Real, b: Real) -> Any:
    shapes = nudged(a), nudged(b)
    lower, upper = real(special.betaincinv(*shapes, tail)), real(special.betainccinv(*shapes, tail))
    if some(_is_doubtful(a, b, tail, lower + upper)):
        return Distribution._interval(Beta.unchecked(a=a, b=b), tail)
    return lower, upper


def _quick_ends(tail: float, a: Array, b: Array) -> Array:
    odds = a / b
    spread, skew = np.sqrt((1 + odds) / a), (b - a) / (a + b)
    odds = odds * np.exp(spread * surface.interpolated(_logit_scores, tail, spread, skew))
    return odds / (1 + odds)


def _logit_scores(tail: float, spread: Array, skew: Array) -> Array:
    """How many `spread`s each end lies from log(a / b). Skews come in pairs, so one side serves both."""
    a, b = 2 / (spread**2 * (1 + np.abs(skew))), 2 / (spread**2 * (1 - np.abs(skew)))
    ends, rest = np.array(_ends(tail, a, b)), np.array(_ends(tail, b, a))[::-1]
    scores = np.log(ends / np.where(ends < 0.5, 1 - ends, rest) * (b / a)) / spread
    return np.where(skew > 0, scores, -scores[::-1])
