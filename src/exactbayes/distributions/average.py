"""A mixture of very many members of one family, held as one array."""

from __future__ import annotations

import math
from typing import ClassVar

import numpy as np
from scipy import special

from exactbayes.distributions.base import Distribution, Landmarks
from exactbayes.numerics.elementwise import Array, Real, real
from exactbayes.numerics.points import Points, Range


class Average(Distribution):
    """The average of `dist` along its first batch axis, with `weights` that sum to one."""

    parameters = ("members", "weights")
    own_axes: ClassVar[dict[str, int]] = {"members": 1, "weights": 1}  # kept last, so that groups broadcast
    members: Distribution
    weights: Array

    def __init__(self, dist: Distribution, weights: Array) -> None:
        members = dist._rearranged(dist.batch_shape, lambda array, own: np.moveaxis(array, 0, -1 - own))
        self._set(members=members, weights=np.moveaxis(np.asarray(weights, dtype=np.float64), 0, -1))

    @property
    def is_whole(self) -> bool:  # type: ignore[override]
        return self.members.is_whole

    @property
    def has_cheap_density(self) -> bool:  # type: ignore[override]
        return self.members.has_cheap_density

    @property
    def support(self) -> Range:
        lower, upper = self.members.support
        return Range(
            real(np.min(lower, axis=-1)) if np.ndim(lower) else lower,
            real(np.max(upper, axis=-1)) if np.ndim(upper) else upper,
        )

    def _average(self, values: Array) -> Real:
        return np.where(self.weights > 0, self.weights * values, 0.0).sum(axis=-1)

    def _log_average(self, logs: Array) -> Real:
        return special.logsumexp(np.where(self.weights > 0, logs + np.log(self.weights), -math.inf), axis=-1)

    def _logpdf(self, x: Array) -> Real:
        return self._log_average(self.members._inside(self.members._logpdf, _beside(x)))

    def _logpmf(self, x: Array) -> Real:
        return self._log_average(self.members._inside(self.members._logpmf, _beside(x)))

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        level, change = self.members._log_density(
            Points(Range(*map(_beside, at.within)), _beside(at.anchor), _beside(at.offset))
        )
        return 0.0, self._log_average(level + change)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        below, above = self.members._bounded_tails(_beside(x))
        return np.minimum(self._average(below), 1.0), np.minimum(self._average(above), 1.0)

    def _log_far_tail(self, x: Array, upper: bool) -> Real:
        return self._log_average(self.members._log_tail(_beside(x), upper))

    def _mean(self) -> Real:
        return self._average(self.members._mean())

    def _var(self) -> Real:
        return self._average(self.members._var() + np.square(self.members._mean() - _beside(self._mean())))

    def _landmarks(self) -> Landmarks:
        centres, widths = self.members._landmarks()[0]
        centre = self._average(centres)
        return [(centre, np.sqrt(self._average(np.square(widths) + np.square(centres - _beside(centre)))))]


def _beside(x: Real) -> Real:
    """x with an axis for the members."""
    return x[..., None] if isinstance(x, np.ndarray) else x
