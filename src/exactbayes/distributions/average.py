"""A mixture of very many members of one family, held as one array."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.arguments import checked
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.blend import Blend
from exactbayes.distributions.distribution import Distribution
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real, real, some, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import Points, Range


class Average(Blend):
    """The average of `dist` along its first batch axis, with `weights` that sum to one.

    A quadrature over a family's parameters gives one. It may stand for a mixture with heavier tails than any finite
    one has: `moments` says how many of the mean and the variance exist.
    """

    parameters = ("members", "weights", "moments")
    own_axes: ClassVar[dict[str, int]] = {"members": 1, "weights": 1}  # kept last, so that groups broadcast
    by_quadrature = True
    members: Distribution
    weights: Array
    moments: Real

    def __init__(self, dist: Distribution, weights: Array, moments: Real = 2.0) -> None:
        weights = checked("a weight", weights, "a number from 0 to 1", lambda x: ~(np.abs(x - 0.5) > 0.5))
        if not np.ndim(weights) or dist.batch_shape[:1] != weights.shape[:1] or some(abs(weights.sum(0) - 1) > 1e-9):
            raise UsageError("an Average needs an array of distributions, and a weight for each; they must sum to one")
        members = dist._rearranged(dist.batch_shape, lambda array, own: np.moveaxis(array, 0, -1 - own))
        self._set(members=members, weights=np.moveaxis(weights, 0, -1), moments=real(moments))

    @classmethod
    def weighed(cls, members: Distribution, log_weights: Array, moments: Real = 2.0) -> Average:
        """From members along the last axis, with weights in proportion to `exp(log_weights)`."""
        return cls.unchecked(members=members, weights=special.softmax(log_weights, axis=-1), moments=moments)

    def __repr__(self) -> str:
        mixed = f"Average of {self.weights.shape[-1]:,} {type(self.members).__name__} distributions"
        return mixed if self.batch_shape else f"{mixed} (mean {self.mean():.6g}, sd {self.std():.6g})"

    def mapped(self, change: Callable[[Any], Distribution]) -> Average:
        """The average, with the same weights, of what `change` makes of the members."""
        return Average.unchecked(members=change(self.members), weights=self.weights, moments=self.moments)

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

    def _of_parts(self, formula: Callable[..., Any], *arguments: Real) -> list[Any]:
        return [formula(self.members, *map(beside, arguments))]

    def _weighed(self, values: Sequence[Real]) -> Real:
        return np.where(self.weights > 0, self.weights * values[0], 0.0).sum(axis=-1)

    def _log_weighed(self, logs: Sequence[Real]) -> Real:
        return special.logsumexp(np.where(self.weights > 0, logs[0] + np.log(self.weights), -math.inf), axis=-1)

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        each = Points(Range(*map(beside, at.within)), beside(at.anchor), beside(at.offset))
        return 0.0, self._log_average(lambda members: np.add(*members._log_density(each)))

    def _mean(self) -> Real:
        unbounded = math.inf if np.isfinite(self.support.lower).all() else math.nan
        return where(self.moments >= 1, super()._mean(), unbounded)

    def _var(self) -> Real:
        return where(self.moments == 1, math.inf, super()._var())

    def _landmarks(self) -> Landmarks:
        centres, widths = self.members._landmarks()[0]
        centre = self._weighed([centres])
        squares = np.square(widths) + np.square(centres - beside(centre))
        usual = np.exp(self._weighed([np.log(squares)]))  # a heavy tail swamps the mean square, but not this
        return [(centre, np.sqrt(np.minimum(self._weighed([squares]), 9 * usual)))]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        """Groups that share their weights share each draw's member too, so they are drawn jointly."""
        size, own = self.weights.shape[-1], self.weights.shape[:-1]
        leading = shape[: len(shape) - len(self.batch_shape)] + (1,) * (len(self.batch_shape) - len(own))
        rows = np.arange(math.prod(own)).reshape(own)
        edges = (self.weights.cumsum(axis=-1).clip(0, 1) + rows[..., None]).ravel()
        chosen = (edges.searchsorted(rng.random(leading + own) + rows) - rows * size).clip(0, size - 1)
        index = np.broadcast_to(chosen, shape)[..., None]
        members = self.members._rearranged(
            (*shape, size), lambda array, own: np.take_along_axis(array, index, axis=-1)[..., 0]
        )
        return members._sample(shape, rng)


class TrimmedAverage(Average):
    """An Average that leaves out members lighter than `LIGHTEST`, as a hierarchy's `new_group` does."""

    LIGHTEST: ClassVar[float] = 1e-30

    def doubt(self, updated: Average) -> Real:
        """The weight that data have moved onto the lightest members. Those left out would have gained about as much."""
        return np.sum(updated.weights, axis=-1, where=self.weights < 100 * self.LIGHTEST)


def beside(x: Real) -> Real:
    """x with an axis for the members."""
    return x[..., None] if isinstance(x, np.ndarray) else x
