"""What every distribution of one number can answer: by formula where it has one, numerically otherwise."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions import searches
from exactbayes.distributions.arguments import fraction, number, probability
from exactbayes.distributions.base import Factor, Landmarks, Law
from exactbayes.distributions.batch import once_for_repeats
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real, every, quiet, real, some, where
from exactbayes.numerics.points import Points

UNDERFLOW = 1e-290


class Distribution(Law, Factor):
    """A distribution of one number. Parameters may be arrays, which broadcast; scalars give plain floats."""

    is_whole: ClassVar[bool] = False  # takes whole numbers only
    has_one_peak: ClassVar[bool] = False
    has_cheap_density: ClassVar[bool] = True  # so that a search can use Newton's method

    @property
    def log_area(self) -> Real:
        """The log of what the density was divided by, where it was known only up to a constant."""
        return 0.0

    def pdf(self, x: Real) -> Real:
        """The density at x."""
        return self._at(lambda x: np.exp(self._inside(self._logpdf, x)), x, density=True)

    def logpdf(self, x: Real) -> Real:
        """The log of the density, accurate where the density itself would underflow."""
        return self._at(lambda x: self._inside(self._logpdf, x), x, density=True)

    def pmf(self, x: Real) -> Real:
        """The probability of exactly x."""
        return self._at(lambda x: np.exp(self._inside(self._logpmf, x)), x)

    def logpmf(self, x: Real) -> Real:
        """The log of the probability of exactly x."""
        return self._at(lambda x: self._inside(self._logpmf, x), x)

    @once_for_repeats
    def cdf(self, x: Real) -> Real:
        """P(X <= x)."""
        return self._at(lambda x: self._bounded_tails(x)[0], x)

    @once_for_repeats
    def sf(self, x: Real) -> Real:
        """P(X > x)."""
        return self._at(lambda x: self._bounded_tails(x)[1], x)

    def logcdf(self, x: Real) -> Real:
        """log P(X <= x), accurate however small."""
        return self._at(lambda x: self._log_tail(x, False), x)

    def logsf(self, x: Real) -> Real:
        """log P(X > x), accurate however small."""
        return self._at(lambda x: self._log_tail(x, True), x)

    def prob(self, above: Real | None = None, below: Real | None = None) -> Real:
        """P(X > above), P(X < below) or, with both, the probability of lying between them."""
        if below is None:
            if above is None:
                raise UsageError("give above=, below= or both")
            return self.sf(number("above", above))
        atom = self.pmf(below := number("below", below))
        if above is None:
            return real(np.maximum(self.cdf(below) - atom, 0.0))
        if some((above := number("above", above)) > below):
            raise UsageError(f"nothing is both above {above} and below {below}; swap them")
        low = self.cdf(above)  # subtract within the smaller tails
        return real(np.maximum(where(low < 0.5, self.cdf(below) - low, self.sf(above) - self.sf(below)) - atom, 0.0))

    @once_for_repeats
    def ppf(self, p: Real) -> Real:
        """The quantile: the least x with P(X <= x) >= p."""
        return self._at(lambda p: self._any_quantile(p, False), probability("p", p))

    def isf(self, p: Real) -> Real:
        """The least x with P(X > x) <= p."""
        return self._at(lambda p: self._any_quantile(p, True), probability("p", p))

    def mean(self) -> Real:
        """The mean: inf or nan where there is none."""
        return self._answer(self._mean)

    def var(self) -> Real:
        """The variance: inf or nan where there is none."""
        return self._answer(self._var)

    def std(self) -> Real:
        """The standard deviation."""
        return self._answer(self._std)

    def median(self) -> Real:
        """The value with half the mass on each side."""
        return self.ppf(0.5)

    @once_for_repeats
    def mode(self) -> Real:
        """The most probable value."""
        return self._answer(self._mode)

    @once_for_repeats
    def interval(self, level: float = 0.95) -> tuple[Real, Real]:
        """The interval that holds `level` of the mass and leaves equal tails."""
        return self._pair(self._interval, (1 - fraction("level", level)) / 2)

    @once_for_repeats
    def hdi(self, level: float = 0.95) -> tuple[Real, Real]:
        """The shortest interval that holds `level` of the mass."""
        return self._pair(self._hdi, fraction("level", level))

    # A family writes the formulas below. They see only values within the support, and 0 < p <= 0.5.

    def _logpmf(self, x: Array) -> Real:
        return -math.inf

    def _tails(self, x: Array) -> tuple[Real, Real]:
        """P(X <= x) and P(X > x), each accurate relative to its own size."""
        raise NotImplementedError

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        """The log of a tail area that is too small for a float."""
        from exactbayes.distributions.product import log_tail_area

        return log_tail_area(self, x, upper)

    def _quantile(self, p: Real, upper: bool) -> Real:
        """The value with `p` in its lower or its upper tail."""
        return searches.quantile(self, p, upper)

    def _interval(self, tail: Real) -> Any:
        return self._quantile(tail, False), self._quantile(tail, True)

    def _hdi(self, level: Real) -> Any:
        return searches.shortest_interval(self, level)

    def _mean(self) -> Real:
        raise NotImplementedError

    def _var(self) -> Real:
        return np.square(self._std())

    def _std(self) -> Real:
        return np.sqrt(self._var())

    def _mode(self) -> Real:
        return searches.mode(self)

    def _landmarks(self) -> Landmarks:
        return [(self._mean(), self._std())]

    def _just_below(self, x: Real) -> Real:
        """The nearest value below x that the tails can tell from it."""
        return np.nextafter(x, -math.inf)

    def _atoms(self) -> list[Real]:
        """The values that have a probability of their own, unless all are whole numbers."""
        return []

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return self._any_quantile(rng.random(shape), False)

    # What is left is the same for all.

    @quiet
    def _answer(self, formula: Callable[[], Real]) -> Real:
        self._require_proper()
        values = self._masked(formula())
        shape = self.batch_shape
        return values if np.shape(values) == shape else np.broadcast_to(values, shape).copy()

    @quiet
    def _at(self, formula: Callable[[Array], Real], x: Real, density: bool = False) -> Real:
        if density and self.is_whole:
            raise UsageError(f"{type(self).__name__} takes whole numbers and has no density: use pmf or logpmf")
        self._require_proper()
        x = self._fitting(x)
        values = formula(x)
        return self._masked(values if not x.ndim and x == x else where(x == x, values, math.nan))

    def _fitting(self, x: Any) -> Array:
        try:
            values = np.asarray(x, dtype=np.float64)
            if values.ndim and self.batch_shape:
                np.broadcast_shapes(values.shape, self.batch_shape)
        except (TypeError, ValueError):
            fit = f" that broadcasts with the distribution's shape, {self.batch_shape}" * bool(self.batch_shape)
            raise UsageError(f"the value must be a number, or an array of numbers{fit}") from None
        return values[()]

    @quiet
    def _pair(self, formula: Callable[[Real], Any], mass: Real) -> tuple[Real, Real]:
        proper = self._require_proper()
        lower, upper = formula(mass)
        if proper is True or every(proper):
            return real(lower), real(upper)
        return self._masked(lower), self._masked(upper)

    def _inside(self, formula: Callable[[Array], Real], x: Array) -> Real:
        lower, upper = self.support
        return where((x >= lower) & (x <= upper) & np.isfinite(x), formula(np.clip(x, lower, upper)), -math.inf)

    def _bounded_tails(self, x: Array) -> tuple[Real, Real]:
        lower, upper = self.support
        under, over = (x < lower) | (x == -math.inf), x >= upper
        if not some(under | over):
            below, above = self._tails(x)
            return below, above
        below, above = self._tails(np.clip(x, lower, upper))
        return where(under, 0.0, where(over, 1.0, below)), where(under, 1.0, where(over, 0.0, above))

    def _log_tail(self, x: Array, upper: bool) -> Real:
        tails = self._bounded_tails(x)
        area, rest = tails[upper], tails[not upper]
        logs = where(area > 0.5, np.log1p(-rest), np.log(area))
        start = self.support.lower
        far = (area < UNDERFLOW) & ((x >= start) if self.is_whole else (x > start)) & (x < self.support.upper)
        return self._patch(logs, far, lambda part, x: part._log_far_tail(x, upper), x)

    def _any_quantile(self, p: Array, upper: bool) -> Real:
        """Quantiles at any p, each found from its smaller tail."""
        ends = where((p == 0) == upper, self.support.upper, self.support.lower)
        values = ends + np.zeros(np.broadcast_shapes(np.shape(p), self.batch_shape))
        values = self._patch(values, (p > 0) & (p <= 0.5), lambda part, p: part._quantile(p, upper), p)
        return self._patch(values, (p > 0.5) & (p < 1), lambda part, p: part._quantile(1 - p, not upper), p)

    def _patch(self, values: Real, region: Any, formula: Callable[[Any, Array], Real], x: Real) -> Real:
        """`values`, with `formula(members, x)` inside `region`. The formula runs on that region alone."""
        if not some(region):
            return values
        shape = np.broadcast_shapes(np.shape(values), np.shape(region), np.shape(x), self.batch_shape)
        if every(region):
            return formula(self, x) + np.zeros(shape)
        region = np.broadcast_to(region, shape)
        patched = np.array(np.broadcast_to(values, shape), dtype=np.float64)
        members = self._rearranged(shape, lambda array, own: array[region])
        patched[region] = formula(members, np.broadcast_to(x, shape)[region])
        return patched


class Anchored(Distribution):
    """A family that writes `_log_change`, its log density relative to an anchor, in which nothing large cancels."""

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        return self._logpdf(at.anchor), self._log_change(at)

    def _log_change(self, at: Points) -> Real:
        raise NotImplementedError
