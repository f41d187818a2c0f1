"""Distributions of counts: what binomial and Poisson data look like, at a known rate or an uncertain one."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions import searches
from exactbayes.distributions.arguments import non_negative, positive, probability, whole
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.expectation import log_expectation
from exactbayes.distributions.families.beta import Beta
from exactbayes.distributions.families.gamma import Gamma
from exactbayes.numerics.elementwise import Array, Real, divide, where
from exactbayes.numerics.points import HALF_LINE, Range
from exactbayes.numerics.special import (
    log_dirichlet_evidence,
    log_gamma_evidence,
    log_multinomial_peak,
    log_poisson,
    log_poisson_peak,
)
from exactbayes.numerics.tails import beta_tails, log_far_beta_tail

SHORT = 2_000  # the most terms that a tail is summed from; longer ones are integrals


class Counts(Distribution):
    """A distribution of whole numbers. Its formulas see only those."""

    is_whole: ClassVar[bool] = True

    def _log_mass(self, k: Array) -> Real:
        raise NotImplementedError

    def _count_tails(self, k: Array) -> tuple[Real, Real]:
        raise NotImplementedError

    def _log_far_count_tail(self, k: Array, upper: bool) -> Real:
        raise NotImplementedError

    def _logpmf(self, x: Array) -> Real:
        return where(x == np.floor(x), self._log_mass(np.floor(x)), -math.inf)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return self._count_tails(np.floor(x))

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return self._log_far_count_tail(np.floor(x), upper)


class Binomial(Counts):
    """The successes in `trials` flips that each succeed with the chance `p`."""

    parameters = ("trials", "p")
    trials: Real
    p: Real

    def __init__(self, trials: Real, p: Real) -> None:
        self._set(trials=whole("trials", trials), p=probability("p", p))

    @property
    def support(self) -> Range:
        return Range(0.0, self.trials)

    def _log_mass(self, k: Array) -> Real:
        n = self.trials
        return log_poisson(k, n * self.p) + log_poisson(n - k, n * (1 - self.p)) - log_poisson_peak(n)

    def _count_tails(self, k: Array) -> tuple[Real, Real]:
        return beta_tails(self.trials - k, k + 1, 1 - self.p, self.p)

    def _log_far_count_tail(self, k: Array, upper: bool) -> Real:
        return log_far_beta_tail(*np.broadcast_arrays(self.trials - k, k + 1, 1 - self.p, self.p))

    def _mean(self) -> Real:
        return self.trials * self.p

    def _var(self) -> Real:
        return self.trials * self.p * (1 - self.p)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return rng.binomial(np.asarray(self.trials, dtype=np.int64), np.nan_to_num(self.p), shape)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "binom", np.asarray(self.trials, dtype=np.int64), self.p


class Poisson(Counts):
    """The events that arrive when `mu` are expected."""

    parameters = ("mu",)
    support = HALF_LINE
    mu: Real

    def __init__(self, mu: Real) -> None:
        self._set(mu=non_negative("mu", mu))

    def _log_mass(self, k: Array) -> Real:
        return log_poisson(k, self.mu)

    def _count_tails(self, k: Array) -> tuple[Real, Real]:
        above, below = Gamma.unchecked(shape=k + 1, rate=1.0)._tails(self.mu)
        return below, above

    def _log_far_count_tail(self, k: Array, upper: bool) -> Real:
        return Gamma.unchecked(shape=k + 1, rate=1.0)._log_far_tail(self.mu, not upper)

    def _mean(self) -> Real:
        return self.mu + 0.0

    _var = _mean

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return rng.poisson(np.nan_to_num(self.mu, posinf=0.0), shape)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "poisson", self.mu


class BetaCounts(Counts):
    """Counts from flips of one coin whose chance is Beta(a, b)."""

    a: Real
    b: Real

    @property
    def proper(self) -> Any:
        return self._chance.proper

    @property
    def _chance(self) -> Beta:
        return Beta.unchecked(a=self.a, b=self.b)


class BetaBinomial(BetaCounts):
    """The successes in `trials` flips of one coin whose chance is Beta(a, b)."""

    parameters = ("trials", "a", "b")
    trials: Real

    def __init__(self, trials: Real, a: Real, b: Real) -> None:
        self._set(trials=whole("trials", trials), a=positive("a", a), b=positive("b", b))

    @property
    def support(self) -> Range:
        return Range(0.0, self.trials)

    def _log_mass(self, k: Array) -> Real:
        counts = k, self.trials - k
        return log_multinomial_peak(counts) + log_dirichlet_evidence((self.a, self.b), counts)

    def _count_tails(self, k: Array) -> tuple[Real, Real]:
        longest = int(np.max(self.trials, initial=0))
        if longest > SHORT:
            upper = k >= self._mean()
            small = self._patch(0.0, upper & (k < self.trials), lambda d, k: np.exp(d._log_far_count_tail(k, True)), k)
            small = self._patch(small, ~upper, lambda d, k: np.exp(d._log_far_count_tail(k, False)), k)
            return where(upper, 1 - small, small), where(upper, small, 1 - small)
        shape = np.broadcast_shapes(np.shape(k), self.batch_shape)
        masses = np.exp(self._inside(self._log_mass, np.arange(longest + 2.0).reshape(-1, *(1,) * len(shape))))
        below, above = np.cumsum(masses, axis=0), np.cumsum(masses[::-1], axis=0)[::-1]
        at = np.broadcast_to(np.nan_to_num(k), shape).astype(np.intp)[None]
        below, above = np.take_along_axis(below, at, 0)[0], np.take_along_axis(above, at + 1, 0)[0]
        return np.minimum(below, 1.0), np.minimum(above, 1.0)

    def _log_far_count_tail(self, k: Array, upper: bool) -> Real:
        """There are more than k successes when the chance exceeds the next uniform order statistic."""
        order = Beta.unchecked(a=k + 1, b=self.trials - k)
        return log_expectation(
            self._chance, lambda p, order: order._log_tail(p, not upper), order, near=order._landmarks()
        )

    def _quantile(self, p: Real, upper: bool) -> Real:
        """Each long tail is an integral, so start from the Beta with the same mean and variance."""
        kept = np.maximum(self.trials - 1, 1.0) / (self.a + self.b + self.trials)
        start = self.trials * Beta.unchecked(a=self.a * kept, b=self.b * kept)._quantile(p, upper)
        return searches.whole_quantile(self, p, upper, np.nan_to_num(start), 1.0)

    def _mean(self) -> Real:
        return self.trials * self._chance._mean()

    def _var(self) -> Real:
        return self.trials * (self.a + self.b + self.trials) * self._chance._var()

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return Binomial.unchecked(trials=self.trials, p=self._chance._sample(shape, rng))._sample(shape, rng)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "betabinom", np.asarray(self.trials, dtype=np.int64), self.a, self.b


class NegativeBinomial(Counts):
    """Poisson events whose expected number is Gamma(shape, rate).

    Equally, the failures before `shape` successes when the odds of success are `rate`.
    """

    parameters = ("shape", "rate")
    support = HALF_LINE
    shape: Real
    rate: Real

    def __init__(self, shape: Real, *, rate: Real) -> None:
        self._set(shape=positive("shape", shape), rate=positive("rate", rate))

    @property
    def proper(self) -> Any:
        return (self.shape > 0) & (self.rate > 0)

    @property
    def _chances(self) -> tuple[Real, Real]:
        return divide(1.0, 1 + divide(1.0, self.rate)), divide(1.0, 1 + self.rate)

    def _log_mass(self, k: Array) -> Real:
        return log_poisson_peak(k) + log_gamma_evidence(self.shape, self.rate, k, 1.0)

    def _count_tails(self, k: Array) -> tuple[Real, Real]:
        return beta_tails(self.shape, k + 1, *self._chances)

    def _log_far_count_tail(self, k: Array, upper: bool) -> Real:
        return log_far_beta_tail(*np.broadcast_arrays(self.shape, k + 1, *self._chances))

    def _mean(self) -> Real:
        return divide(self.shape, self.rate)

    def _var(self) -> Real:
        return divide(self._mean(), self._chances[0])

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        expected = Gamma.unchecked(shape=self.shape, rate=self.rate)._sample(shape, rng)
        return Poisson.unchecked(mu=expected)._sample(shape, rng)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "nbinom", self.shape, self._chances[0]
