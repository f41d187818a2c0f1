"""The predictive distribution where the parameter's distribution is not conjugate."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions import Distribution
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.expectation import Curve, PowerCurve, log_mean
from exactbayes.inference.likelihood import Likelihood, row_stats
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, quiet, real, where
from exactbayes.numerics.points import Range

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


class Compound(Distribution):
    """A model's `observation`, averaged over a distribution of its parameter by quadrature."""

    parameters = ("model", "dist", "conditions")
    model: Model[Any]
    dist: Distribution
    conditions: tuple[Real, ...]  # in the order of the model's

    def __init__(self, model: Model[Any], dist: Distribution, conditions: Mapping[str, Real]) -> None:
        self._set(model=model, dist=dist, conditions=tuple(conditions.values()))

    def __repr__(self) -> str:
        return f"{self.model.name} data, averaged over {self.dist!r}"

    @property
    def proper(self) -> Any:
        return self.dist.proper

    @property
    def is_whole(self) -> bool:  # type: ignore[override]
        return self._typical.is_whole

    @cached_property
    def support(self) -> Range:
        one, other = (self._given(end, *self.conditions).support for end in self.dist.support)
        return Range(real(np.fmin(one.lower, other.lower)), real(np.fmax(one.upper, other.upper)))

    def _given(self, value: Real, *conditions: Real) -> Distribution:
        return self.model.observation(value, *conditions)

    @cached_property
    def _typical(self) -> Distribution:
        return self._given(self.dist._quantile(0.5, False), *self.conditions)

    @cached_property
    def _extreme(self) -> Distribution:
        """Near the parameter's least value. A moment that is infinite there is so on average, however unlikely."""
        least, middle = self.dist.support.lower, self.dist._quantile(0.5, False)
        return self._given(where(np.isfinite(least), least + 1e-9 * (middle - least), middle), *self.conditions)

    def _average(self, log_value: Callable[..., Real], *arguments: Real, near: Landmarks | None = None) -> Real:
        """The log mean of `exp(log_value(observation, *arguments))`. With nothing `near`, it is a moment."""

        def curve(value: Array, conditions: tuple[Real, ...], *arguments: Real) -> Real:
            return log_value(self._given(value, *conditions), *arguments)

        kind = PowerCurve if near is None else Curve
        factor = kind.unchecked(function=curve, arguments=(self.conditions, *arguments), near=tuple(near or ()))
        return log_mean(self.dist, factor)

    def _log_evidence(self, x: Array) -> Real:
        row = row_stats(self.model, x, self.conditions)
        return self.model.log_constant(row) + log_mean(self.dist, Likelihood.of(self.model, row))

    def _logpdf(self, x: Array) -> Real:
        return -math.inf if self.is_whole else self._log_evidence(x)

    def _logpmf(self, x: Array) -> Real:
        if not self.is_whole:
            return -math.inf
        mass = self._average(lambda given, k: given._logpmf(k), np.floor(x), near=self._near(np.floor(x)))
        return where(x == np.floor(x), mass, -math.inf)

    def _near(self, x: Array) -> Landmarks:
        return self.model.peaks(row_stats(self.model, x, self.conditions))

    def _tails(self, x: Array) -> tuple[Real, Real]:
        below = np.minimum(np.exp(self._log_far_tail(x, False)), 1.0)
        return below, self._patch(1 - below, below > 0.99, lambda part, x: np.exp(part._log_far_tail(x, True)), x)

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return self._average(lambda given, x: given._log_tail(x, upper), x, near=self._near(x))

    @cached_property
    @quiet
    def _guess(self) -> tuple[Real, Real]:
        """The middle of the observation's mean, and how much that varies with the parameter."""
        low, high = (self._given(end, *self.conditions)._landmarks()[0][0] for end in self.dist._interval(0.16))
        return (low + high) / 2, np.abs(high - low) / 2

    def _landmarks(self) -> Landmarks:
        centre, spread = self._guess
        return [(centre, np.hypot(spread, self._typical._landmarks()[0][1]))]

    def _mean(self) -> Real:
        """A mean may be negative, so it is averaged as sinh = (exp(u) - exp(-u)) / 2, each half positive."""
        centre, spread = self._guess
        spread = where(spread > 0, spread, 1.0)

        def half(given: Distribution, centre: Real, spread: Real) -> Real:
            return np.arcsinh((given._mean() - centre) / spread)

        rise, fall = (np.exp(self._average(half, centre, side * spread)) for side in (1, -1))
        extreme = self._extreme._mean()
        mean = where(np.isfinite(extreme), centre + spread * (rise - fall) / 2, extreme)
        if self.support.has_end:
            return mean
        # Observations that are centred alike have no mean all the same, if their width has none.
        width = self._average(lambda given: np.log(given._landmarks()[0][1]))
        return where(width == math.inf, math.nan, mean)

    def _var(self) -> Real:
        mean = self._mean()
        centre = where(np.isfinite(mean), mean, 0.0)
        variance = self._average(lambda given, c: 2 * np.log(np.hypot(given._std(), given._mean() - c)), centre)
        return where(
            np.isfinite(mean), where(self._extreme._var() < math.inf, np.exp(variance), math.inf), np.abs(mean)
        )

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return self._given(self.dist._sample(shape, rng), *self.conditions)._sample(shape, rng)


class Averaged(Compound):
    """`given(value, *conditions)`, a distribution on `limits`, averaged over a distribution of the value."""

    parameters = ("given", "dist", "conditions", "limits", "near")  # type: ignore[assignment]
    is_whole = False
    given: Callable[..., Distribution]
    limits: Range
    near: Callable[..., Landmarks] | None  # (x, *conditions): the values that make x likely, if they are few

    def __repr__(self) -> str:
        return f"data averaged over {self.dist!r}"

    @property
    def support(self) -> Range:
        return self.limits

    def _given(self, value: Real, *conditions: Any) -> Distribution:
        return self.given(value, *conditions)

    def _log_evidence(self, x: Array) -> Real:
        return self._average(lambda given, x: given._logpdf(x), x, near=self._near(x))

    def _near(self, x: Array) -> Landmarks:
        return [] if self.near is None else self.near(x, *self.conditions)
