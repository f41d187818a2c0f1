"""Distributions that are an increasing function of another, and so borrow its tails and quantiles."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.arguments import whole
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.families.counts import Counts
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.points import Range


class Transformed(Distribution):
    """A subclass gives `_base`, the function both ways, and its own moments."""

    @property
    def _base(self) -> Distribution:
        raise NotImplementedError

    def _forward(self, u: Real) -> Real:
        raise NotImplementedError

    def _backward(self, x: Real) -> Real:
        raise NotImplementedError

    def _log_slope(self, x: Real) -> Real:
        """The log of the derivative of `_backward`."""
        raise NotImplementedError

    @property
    def proper(self) -> Any:
        return self._base.proper

    def _logpdf(self, x: Array) -> Real:
        heights = self._base._logpdf(self._backward(x))
        return np.where(np.isneginf(heights), heights, heights + self._log_slope(x))

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return self._base._bounded_tails(self._backward(x))

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return self._base._log_far_tail(self._backward(x), upper)

    def _quantile(self, p: Real, upper: bool) -> Real:
        return self._forward(self._base._quantile(p, upper))

    def _interval(self, tail: Real) -> Any:
        return [self._forward(end) for end in self._base._interval(tail)]

    def _landmarks(self) -> Landmarks:
        centre, width = self._base._landmarks()[0]
        x = self._forward(centre)
        return [(x, width * np.exp(-self._log_slope(x)))]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return self._forward(self._base._sample(shape, rng))


class Shifted(Transformed, Counts):
    """A distribution of whole numbers, with `by` added to each."""

    parameters = ("dist", "by")
    dist: Distribution
    by: Real

    def __init__(self, dist: Distribution, by: Real) -> None:
        if not getattr(dist, "is_whole", False):
            raise UsageError(f"only a distribution of whole numbers can be shifted, and {dist!r} is not one")
        self._set(dist=dist, by=whole("by", by))

    @property
    def support(self) -> Range:
        return Range(*map(self._forward, self.dist.support))

    @property
    def _base(self) -> Distribution:
        return self.dist

    def _forward(self, u: Real) -> Real:
        return u + self.by

    def _backward(self, x: Real) -> Real:
        return x - self.by

    def _log_slope(self, x: Real) -> Real:
        return 0.0

    def _logpmf(self, x: Array) -> Real:
        return self.dist._logpmf(x - self.by)

    def _mean(self) -> Real:
        return self.dist._mean() + self.by

    def _var(self) -> Real:
        return self.dist._var()
