"""The distributions of B - A and of B / A - 1, for independent A and B of any kind."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from exactbayes.analysis.comparison.convolution import Convolution
from exactbayes.analysis.comparison.crossing import Crossing, Line
from exactbayes.distributions import Distribution, Mixture, Normal, searches
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.expectation import log_expectation, log_mean
from exactbayes.distributions.product import Power, Product
from exactbayes.distributions.tabled import Tabled
from exactbayes.errors import UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, where
from exactbayes.numerics.points import HALF_LINE, LINE, Range


class Contrast(Tabled):
    """A contrast is at most x when B lies below a line through A, where a subclass says which line x sets."""

    parameters = ("b", "a")
    has_cheap_density: ClassVar[bool] = False
    along: ClassVar[Range]  # the range on whose unfolded line the contrast is a plain difference
    b: Distribution
    a: Distribution

    def __init__(self, b: Distribution, a: Distribution) -> None:
        self._set(b=b, a=a)

    def _line(self, x: Real) -> Line:
        raise NotImplementedError

    def _of(self, b: Real, a: Real) -> Real:
        raise NotImplementedError

    @property
    def proper(self) -> Any:
        return self.b.proper & self.a.proper

    @property
    def _is_of_counts(self) -> bool:
        return self.b.is_whole and self.a.is_whole

    @property
    def _may_turn(self) -> bool:
        """Whether the inequality turns round for some A."""
        return False

    @cached_property
    def _parts(self) -> Mixture | None:
        """Where an arm is a mixture, so is the contrast, and its parts may each have a quick way."""
        if isinstance(self.b, Mixture) and not self.b._atoms():
            return self.b.mapped(lambda part: type(self)(part, self.a))
        if isinstance(self.a, Mixture) and not self.a._atoms():
            return self.a.mapped(lambda part: type(self)(self.b, part))
        return None

    def _crossing(self, x: Real, within: Range = LINE) -> Crossing:
        return Crossing(self.b, self.a, self._line(x), within)

    def _tabulate(self, groups: int) -> Convolution:
        return Convolution(self.b, self.a, self.along, groups)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return super()._tails(x) if self._parts is None else self._parts._tails(x)

    def _tabled_tails(self, x: Array) -> tuple[Real, Real]:
        if not isinstance(self.b, Product) or self._may_turn:
            return super()._tabled_tails(x)
        below = self._patch(x * math.nan, self.proper & (x == x), lambda part, x: part._crossing(x).tabled_cdf(), x)
        return below, 1 - below

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        if not self._may_turn:
            return reduce(np.logaddexp, (half.log_tail(upper) for half in self._crossing(x).halves()))
        positive, negative = self._crossing(x, HALF_LINE), self._crossing(x, Range(upper=0.0))
        return np.logaddexp(positive.log_tail(upper), negative.log_tail(not upper))

    def _logpdf(self, x: Array) -> Real:
        if self._is_of_counts:
            raise UsageError("a contrast of whole numbers has no density: use pmf, cdf or interval")
        if self._parts is not None:
            return self._parts._logpdf(x)
        return reduce(np.logaddexp, (half.log_density(self.along.has_lower) for half in self._crossing(x).halves()))

    def _atoms(self) -> list[Real]:
        return [self._of(b, a) for b in self.b._atoms() for a in self.a._atoms()]

    def _just_below(self, x: Real) -> Real:
        return x - 1e-12 * (1 + np.abs(x))

    def _logpmf(self, x: Array) -> Real:
        if not (self._is_of_counts or self._atoms()):
            return -math.inf
        before = x - 1 if self.is_whole else self._just_below(x)
        jump = np.log(np.maximum(self._bounded_tails(x)[0] - self._bounded_tails(before)[0], 0.0))
        if self._is_of_counts:
            return where((x == np.floor(x)) | (not self.is_whole), jump, -math.inf)
        return where(np.any([x == atom for atom in self._atoms()], axis=0), jump, -math.inf)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return self._of(self.b._sample(shape, rng), self.a._sample(shape, rng))


class Difference(Contrast):
    """The distribution of B - A."""

    along = LINE

    @property
    def is_whole(self) -> bool:  # type: ignore[override]
        return self._is_of_counts

    @property
    def support(self) -> Range:
        return Range(self.b.support.lower - self.a.support.upper, self.b.support.upper - self.a.support.lower)

    def _line(self, x: Real) -> Line:
        return Line(0.0, x)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        if isinstance(self.b, Normal) and isinstance(self.a, Normal):
            return Normal.unchecked(mu=self._mean(), sigma=np.hypot(self.b.sigma, self.a.sigma))._tails(x)
        return super()._tails(x)

    def _of(self, b: Real, a: Real) -> Real:
        return b - a

    def _mean(self) -> Real:
        return self.b._mean() - self.a._mean()

    def _var(self) -> Real:
        return self.b._var() + self.a._var()

    def _landmarks(self) -> Landmarks:
        (b, b_width), (a, a_width) = searches.bulk(self.b), searches.bulk(self.a)
        return [(b - a, np.hypot(b_width, a_width))]


class Lift(Contrast):
    """The distribution of B / A - 1, for an A that is all but surely positive."""

    along = HALF_LINE

    @property
    def _may_turn(self) -> bool:
        return not every(self.a.support.lower >= 0)

    @property
    def support(self) -> Range:
        return LINE if self._may_turn or not every(self.b.support.lower >= 0) else Range(lower=-1.0)

    def _line(self, x: Real) -> Line:
        return Line(x, 0.0)

    def _of(self, b: Real, a: Real) -> Real:
        return np.divide(b - a, a)

    def _inverse_moment(self, power: float) -> Real:
        """E[A ** -power], which does not exist where A has a density at zero."""
        return math.nan if self._may_turn else np.exp(log_mean(self.a, Power.unchecked(centre=0.0, power=-power)))

    def _mean(self) -> Real:
        return self.b._mean() * self._inverse_moment(1) - 1

    def _var(self) -> Real:
        if self._may_turn:
            return math.nan
        first, second = self._inverse_moment(1), self._inverse_moment(2)
        scatter = np.exp(log_expectation(self.a, _log_inverse_gap_squared, 1 / first))
        return where(second < math.inf, self.b._var() * second + np.square(self.b._mean()) * scatter, second)

    def _landmarks(self) -> Landmarks:
        (b, b_width), (a, a_width) = searches.bulk(self.b), searches.bulk(self.a)
        return [((b - a) / a, np.hypot(b_width, b * a_width / a) / a)]


def _log_inverse_gap_squared(x: Array, centre: Real) -> Real:
    return 2 * np.log(np.abs(x - centre) / (x * centre))
