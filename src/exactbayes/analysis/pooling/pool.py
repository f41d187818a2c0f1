"""The groups of a posterior as evidence about the prior that they share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior
from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.parallel import in_blocks
from exactbayes.statistics import Stats, factorize
from exactbayes.statistics.stats import one_per_member

BLOCK = 16_384  # pairs of a prior and a group that are weighed together


class Pool(NamedTuple):
    """Statistics, and how many groups have each."""

    model: Model[Any]
    stats: Stats
    repeats: Array

    @staticmethod
    def of(post: Posterior) -> Pool:
        if not isinstance(post, Posterior) or post.data.groups is None:
            raise UsageError("pooling needs a posterior with groups: give by= or each_row=True (--by or --each-row)")
        states = vars(post.stats)  # deferred states serve only the constant, which no prior changes
        stats = Stats({name: one_per_member(state, len(post)) for name, state in states.items()})
        return Pool(post.model, stats, np.broadcast_to(1.0, len(post)))

    def sample(self, size: int) -> Pool:
        """About `size` groups, spread through the pool."""
        if len(self.repeats) <= 2 * size:
            return self
        chosen = np.random.default_rng(0).integers(len(self.repeats), size=size)
        return Pool(self.model, self.stats[chosen], self.repeats[chosen])

    def distinct(self, columns: Sequence[Array]) -> Pool:
        """One entry for all the groups that agree in these columns."""
        first, places = distinct(columns)
        return Pool(self.model, self.stats[first], np.bincount(places, self.repeats))

    def log_evidence(self, priors: Any) -> Array:
        """The summed log evidence, less a constant, under each of an array of priors."""
        shape, size = priors.batch_shape, len(self.repeats)
        flat, step = priors.flattened(shape), max(1, BLOCK // size)

        def under(some: slice) -> Array:
            column = flat[some, None]

            def summed(groups: slice) -> Array:
                stats = self.stats if size <= BLOCK else self.stats[groups]
                return (self.model.conjugate_evidence(column, stats) * self.repeats[groups]).sum(axis=-1)

            return np.sum(in_blocks(summed, size, BLOCK), axis=0)

        return np.concatenate(in_blocks(under, math.prod(shape), step)).reshape(shape)


def distinct(columns: Sequence[Array]) -> tuple[Array, Array]:
    """A row for each distinct combination, and every row's place among those. Only whole numbers are matched."""
    spans = [float(column.max()) + 1 for column in columns]
    if not (math.prod(spans) < 2**62 and all(map(_is_whole, columns))):
        return np.arange(len(columns[0])), np.arange(len(columns[0]))
    keys = np.ravel_multi_index([column.astype(np.intp) for column in columns], list(map(int, spans)))
    labels, places = factorize(keys)
    first = np.empty(len(labels), dtype=np.intp)
    first[places] = np.arange(len(places))
    return first, places


def tallied_evidence(cells: Sequence[Array]) -> Callable[[Sequence[Array]], Array] | None:
    """The summed log evidence of whole counts, less a constant, as a function of the prior's weight on each cell.

    By the chain rule it needs only how many groups pass each count, however many groups there are. None where
    the counts are not whole, or so large that this saves nothing.
    """
    total = sum(cells[1:], cells[0])
    if total.max() > 4 * len(total) or total.mean() > 1e4 or not all(map(_is_whole, cells)):
        return None
    passing = [np.bincount(x.astype(np.intp))[:0:-1].cumsum()[::-1].astype(np.float64) for x in (total, *cells)]

    def crowding(weight: Array, groups: Array) -> Array:
        steps = np.arange(float(len(groups)))
        rows = max(1, 8 * BLOCK // max(len(groups), 1))
        return np.concatenate(
            in_blocks(lambda some: (np.log1p(steps / weight[some, None]) * groups).sum(axis=-1), len(weight), rows)
        )

    def log_evidence(weights: Sequence[Array]) -> Array:
        worth = sum(weights[1:], weights[0])
        pairs = zip(weights, passing[1:], strict=True)
        return sum(n.sum() * np.log(w / worth) + crowding(w, n) for w, n in pairs) - crowding(worth, passing[0])

    return log_evidence


def _is_whole(column: Array) -> bool:
    return all(np.array_equal(part, np.floor(part)) for part in (column[:50], column)) and column.min() >= 0
