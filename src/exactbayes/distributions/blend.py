"""What every weighted average of distributions has in common, however it holds its parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exactbayes.distributions.distribution import Distribution
from exactbayes.numerics.elementwise import Array, Real


class Blend(Distribution):
    """A subclass says how to ask its parts for values, and how to weigh those."""

    def _of_parts(self, formula: Callable[..., Any], *arguments: Real) -> list[Any]:
        """`formula(part, *arguments)` for each part, or for each array of parts."""
        raise NotImplementedError

    def _weighed(self, values: Sequence[Real]) -> Real:
        raise NotImplementedError

    def _log_weighed(self, logs: Sequence[Real]) -> Real:
        raise NotImplementedError

    def _average(self, formula: Callable[..., Real], *arguments: Real) -> Real:
        return self._weighed(self._of_parts(formula, *arguments))

    def _log_average(self, formula: Callable[..., Real], *arguments: Real) -> Real:
        return self._log_weighed(self._of_parts(formula, *arguments))

    def _logpdf(self, x: Array) -> Real:
        return self._log_average(lambda part, x: part._inside(part._logpdf, x), x)

    def _logpmf(self, x: Array) -> Real:
        return self._log_average(lambda part, x: part._inside(part._logpmf, x), x)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        below, above = zip(*self._of_parts(lambda part, x: part._bounded_tails(x), x), strict=True)
        return np.minimum(self._weighed(below), 1.0), np.minimum(self._weighed(above), 1.0)

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return self._log_average(lambda part, x: part._log_tail(x, upper), x)

    def _mean(self) -> Real:
        return self._average(lambda part: part._mean())

    def _var(self) -> Real:
        mean = self._mean()
        variance = self._average(lambda part, mean: part._var() + np.square(part._mean() - mean), mean)
        return np.where(np.isinf(mean), np.inf, variance)
