"""The distributions of B - A and of B / A - 1, for independent A and B of any kind."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from exactbayes.analysis.comparison.convolution import Convolution
from exactbayes.analysis.comparison.integrands import DensityAlong, InverseScatter, TableAlong, TailAlong
from exactbayes.distributions import Distribution, Mixture, Normal, searches
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.expectation import log_mean
from exactbayes.distributions.product import Power, Product
from exactbayes.distributions.tabled import Tabled
from exactbayes.numerics.elementwise import Array, Real, every, real, where
from exactbayes.numerics.points import HALF_LINE, LINE, Range


class Contrast(Tabled):
    """A contrast is at most x when B <= A + growth * A + shift, where a subclass says what x sets."""

    parameters = ("b", "a")
    has_cheap_density: ClassVar[bool] = False
    along: ClassVar[Range]  # the range on whose unfolded line the contrast is a plain difference
    b: Distribution
    a: Distribution

    def __init__(self, b: Distribution, a: Distribution) -> None:
        self._set(b=b, a=a)

    def _line(self, x: Real) -> tuple[Real, Real]:
        """The growth and the shift."""
        raise NotImplementedError

    def _of(self, b: Real, a: Real) -> Real:
        raise NotImplementedError

    def _sides(self) -> list[tuple[Range, bool]]:
        """The stretches of A, and whether the inequality turns round on each."""
        return [(LINE, False)]

    def _reach(self, growth: Real, shift: Real) -> Range:
        """The values of A that the line takes into B's support."""
        return Range(*(real((end - shift) / np.abs(1 + growth)) for end in self.b.support))

    @property
    def proper(self) -> Any:
        return self.b.proper & self.a.proper

    def _tails(self, x: Array) -> tuple[Real, Real]:
        if isinstance(self.b, Mixture) and not self.b._atoms():  # its parts may each have a quick way
            return self.b.mapped(lambda part: type(self)(part, self.a))._tails(x)
        if isinstance(self.a, Mixture) and not self.a._atoms():
            return self.a.mapped(lambda part: type(self)(self.b, part))._tails(x)
        return super()._tails(x)

    def _tabulate(self, groups: int) -> Convolution:
        return Convolution(self.b, self.a, self.along, groups)

    def _tabled_tails(self, x: Array) -> tuple[Real, Real]:
        if not isinstance(self.b, Product) or len(self._sides()) > 1:
            return super()._tabled_tails(x)
        below = self._patch(x * math.nan, self.proper & (x == x), Contrast._tabled_cdf, x)
        return below, 1 - below

    def _tabled_cdf(self, x: Array) -> Array:
        """From B's table alone, good to 1e-13: B's own tails would each be integrated afresh, at every node."""
        growth, shift = self._line(x)
        return np.expm1(log_mean(self.a, TableAlong.unchecked(dist=self.b, growth=growth, shift=shift)))

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        """The mean over A of B's own tail area, which is accurate however small."""
        growth, shift = self._line(x)
        total = -math.inf
        for side, turned in self._sides():
            tail = TailAlong.unchecked(dist=self.b, growth=growth, shift=shift, upper=upper != turned)
            if not turned and every(growth > -1):  # keep B's ends, where its tail has a corner, at the range's
                reach = self._reach(growth, shift)
                sure = side.overlap(Range(upper=reach.lower) if upper else Range(lower=reach.upper))
                side, total = side.overlap(reach), np.logaddexp(total, _log_between(self.a, sure))
            total = np.logaddexp(total, log_mean(self.a, tail, side))
        return total

    def _logpdf(self, x: Array) -> Real:
        growth, shift = self._line(x)
        density = DensityAlong.unchecked(dist=self.b, growth=growth, shift=shift, scaled=isinstance(self, Lift))
        total = log_mean(self.a, density, self._reach(growth, shift) if every(growth > -1) else LINE)
        for atom in self.b._atoms():
            partner = (atom - shift) / (1 + growth)
            speed = np.abs(partner / (1 + growth)) if density.scaled else 1.0
            total = np.logaddexp(total, self.b._logpmf(atom) + self.a._inside(self.a._logpdf, partner) + np.log(speed))
        return total

    def _atoms(self) -> list[Real]:
        return [self._of(b, a) for b in self.b._atoms() for a in self.a._atoms()]

    def _logpmf(self, x: Array) -> Real:
        if not (self.is_whole or self._atoms()):
            return -math.inf
        before = x - 1 if self.is_whole else x - 1e-12 * (1 + np.abs(x))
        jump = np.log(np.maximum(self._bounded_tails(x)[0] - self._bounded_tails(before)[0], 0.0))
        on_one = x == np.floor(x) if self.is_whole else np.any([x == atom for atom in self._atoms()], axis=0)
        return where(on_one, jump, -math.inf)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return self._of(self.b._sample(shape, rng), self.a._sample(shape, rng))


class Difference(Contrast):
    """The distribution of B - A."""

    along = LINE

    @property
    def is_whole(self) -> bool:  # type: ignore[override]
        return self.b.is_whole and self.a.is_whole

    @property
    def support(self) -> Range:
        return Range(self.b.support.lower - self.a.support.upper, self.b.support.upper - self.a.support.lower)

    def _line(self, x: Real) -> tuple[Real, Real]:
        return 0.0, x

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
    def _is_positive(self) -> bool:
        return every(self.a.support.lower >= 0)

    @property
    def support(self) -> Range:
        return Range(lower=-1.0) if self._is_positive and every(self.b.support.lower >= 0) else LINE

    def _line(self, x: Real) -> tuple[Real, Real]:
        return x, 0.0

    def _of(self, b: Real, a: Real) -> Real:
        return np.divide(b - a, a)

    def _sides(self) -> list[tuple[Range, bool]]:
        return [(LINE, False)] if self._is_positive else [(Range(lower=0.0), False), (Range(upper=0.0), True)]

    def _inverse_moment(self, power: float) -> Real:
        """E[A ** -power], which does not exist where A has a density at zero."""
        return np.exp(log_mean(self.a, Power.unchecked(centre=0.0, power=-power))) if self._is_positive else math.nan

    def _mean(self) -> Real:
        return self.b._mean() * self._inverse_moment(1) - 1

    def _var(self) -> Real:
        first, second = self._inverse_moment(1), self._inverse_moment(2)
        scatter = (
            np.exp(log_mean(self.a, InverseScatter.unchecked(centre=1 / first))) if self._is_positive else math.nan
        )
        return where(second < math.inf, self.b._var() * second + np.square(self.b._mean()) * scatter, second)

    def _landmarks(self) -> Landmarks:
        (b, b_width), (a, a_width) = searches.bulk(self.b), searches.bulk(self.a)
        return [((b - a) / a, np.hypot(b_width, b * a_width / a) / a)]


def _log_between(dist: Distribution, within: Range) -> Real:
    """log P(lower < X < upper)."""
    lower, upper = np.asarray(within.lower), np.asarray(within.upper)
    if every(upper == math.inf):
        return dist._log_tail(lower, True)
    (start, _), (stop, _) = dist._bounded_tails(lower), dist._bounded_tails(upper)
    return np.log(np.maximum(stop - np.exp(dist._inside(dist._logpmf, upper)) - start, 0.0))
