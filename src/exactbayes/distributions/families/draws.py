"""Counts from draws that stop at a number of successes, or that are not put back."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import checked, positive, whole
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.expectation import log_expectation
from exactbayes.distributions.families.beta import Beta
from exactbayes.distributions.families.counts import BetaBinomial, BetaCounts, Binomial, Counts, NegativeBinomial
from exactbayes.numerics.elementwise import Array, Real, divide, real, share, where
from exactbayes.numerics.points import HALF_LINE, Range
from exactbayes.numerics.special import log_dirichlet_evidence, log_multinomial_peak


class BetaNegativeBinomial(BetaCounts):
    """The failures before `successes` successes, in flips of one coin whose chance is Beta(a, b)."""

    parameters = ("successes", "a", "b")
    support = HALF_LINE
    successes: Real

    def __init__(self, successes: Real, a: Real, b: Real) -> None:
        self._set(successes=positive("successes", successes), a=positive("a", a), b=positive("b", b))

    def _log_mass(self, k: Array) -> Real:
        counts = self.successes, k
        in_any_order = log_multinomial_peak(counts) + log_dirichlet_evidence((self.a, self.b), counts)
        return in_any_order - np.log1p(k / self.successes)

    def _count_tails(self, k: Array) -> tuple[Real, Real]:
        below = np.minimum(np.exp(self._log_far_count_tail(k, False)), 1.0)
        return below, self._patch(1 - below, below > 0.99, lambda d, k: np.exp(d._log_far_count_tail(k, True)), k)

    def _log_far_count_tail(self, k: Array, upper: bool) -> Real:
        """There are more than k failures when the chance falls short of a uniform order statistic."""
        order = Beta.unchecked(a=self.successes, b=k + 1)
        return log_expectation(self._chance, lambda p, order: order._log_tail(p, upper), order, near=order._landmarks())

    def _mean(self) -> Real:
        return where(self.a > 1, divide(self.successes * self.b, self.a - 1), math.inf)

    def _var(self) -> Real:
        a = self.a - 1
        return where(a > 1, self._mean() * divide((a + self.successes) * (a + self.b), a * (a - 1)), math.inf)

    def _landmarks(self) -> Landmarks:
        centre = divide(self.successes * self.b, self.a)
        return [(centre, 1 + centre * np.sqrt(1 / self.successes + divide(1.0, self.a) + divide(1.0, self.b)))]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return failures_before(self.successes, self._chance._sample(shape, rng))._sample(shape, rng)

    def _in_scipy(self) -> tuple[Any, ...]:
        return "betanbinom", self.successes, self.a, self.b


def failures_before(successes: Real, chance: Real) -> NegativeBinomial:
    return NegativeBinomial.unchecked(shape=successes, rate=real(chance / np.maximum(1 - chance, 1e-300)))


class Hypergeometric(Counts):
    """The successes in `trials` draws without replacement, from a `population` that holds `successes` of them."""

    parameters = ("population", "successes", "trials")
    population: Real
    successes: Real
    trials: Real

    def __init__(self, population: Real, successes: Real, trials: Real) -> None:
        population = whole("population", population)
        parts = {
            name: checked(name, whole(name, value), "at most the population", lambda x: x <= population)
            for name, value in (("successes", successes), ("trials", trials))
        }
        self._set(population=population, **parts)

    @property
    def support(self) -> Range:
        fewest = self.trials + self.successes - self.population
        return Range(real(np.maximum(fewest, 0.0)), real(np.minimum(self.trials, self.successes)))

    def _log_mass(self, k: Array) -> Real:
        def drawn(count: Real, among: Real) -> Real:
            return Binomial.unchecked(trials=among, p=share(self.trials, self.population))._log_mass(count)

        failures = drawn(self.trials - k, self.population - self.successes)
        return drawn(k, self.successes) + failures - drawn(self.trials, self.population)

    def _passed_over(self, k: Array) -> BetaBinomial:
        """Line up the population, successes first: this many that were not drawn precede the k + 1st that was."""
        return BetaBinomial.unchecked(trials=self.population - self.trials, a=k + 1, b=np.maximum(self.trials - k, 1.0))

    def _count_tails(self, k: Array) -> tuple[Real, Real]:
        above, below = self._passed_over(k)._bounded_tails(self.successes - k - 1)
        return below, above

    def _log_far_count_tail(self, k: Array, upper: bool) -> Real:
        return self._passed_over(k)._log_tail(self.successes - k - 1, not upper)

    def _mean(self) -> Real:
        return share(self.trials * self.successes, self.population)

    def _var(self) -> Real:
        size = self.population
        return self._mean() * share((size - self.successes) * (size - self.trials), size * (size - 1))

    def _in_scipy(self) -> tuple[Any, ...]:
        return "hypergeom", *(np.asarray(getattr(self, name), dtype=np.int64) for name in self.parameters)
