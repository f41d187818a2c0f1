"""The groups of a posterior as evidence about the prior that they share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior
from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.on_use import special
from exactbayes.numerics.parallel import in_blocks
from exactbayes.numerics.repeats import repeats
from exactbayes.statistics import Spread, Stats
from exactbayes.statistics.stats import one_per_member

GOLDEN = 0.6180339887498949  # steps of this never fall in with a pattern in the groups
PAIRS = 65_536  # of a prior and a group, that are weighed together
SORTABLE = 200_000  # groups. Among more, hashing finds most of the repeats far sooner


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
        """`size` groups, evenly spaced through the pool."""
        passed = self.repeats.cumsum()
        chosen = passed.searchsorted((np.arange(size) * GOLDEN % 1) * passed[-1])
        return Pool(self.model, self.stats[chosen], np.ones(size))

    def with_spreads(self, change: Callable[[Spread], Spread]) -> Pool:
        states = {name: change(x) if isinstance(x, Spread) else x for name, x in vars(self.stats).items()}
        return self._replace(stats=Stats(states))

    def log_evidence(self, priors: Any) -> Array:
        """The summed log evidence, less a constant, under each of an array of priors."""
        shape = priors.batch_shape
        if shape and len(self.repeats) > PAIRS // 4:  # under one prior at a time, counts are read from tables
            return np.reshape([self.log_evidence(priors[index]) for index in np.ndindex(shape)], shape)

        def summed(groups: slice) -> Array:
            each = self.model.conjugate_evidence(priors, self.stats[groups, *(None,) * len(shape)])
            return np.einsum("g,g...->...", self.repeats[groups], each)

        return np.sum(in_blocks(summed, len(self.repeats), PAIRS // math.prod(shape) + 1), axis=0)


def distinct(columns: Sequence[Array]) -> tuple[Array, Array]:
    """Some rows that stand for all, and which of them each row equals."""
    if (length := len(columns[0])) > SORTABLE:
        return repeats(columns) or (np.arange(length),) * 2
    order, places = np.lexsort(columns), np.empty(length, dtype=np.intp)
    is_new = np.append(True, np.any([np.diff(column[order]) != 0 for column in columns], axis=0))
    places[order] = is_new.cumsum() - 1
    return order[is_new], places


def tallied_evidence(cells: Sequence[Array], noise: float) -> Callable[[Sequence[Array]], Array] | None:
    """The summed log evidence of whole counts, less a constant, as a function of the prior's weight on each cell.

    By the chain rule it needs only how many groups pass each count, however many groups there are. None where
    the counts are not whole, or so large that this saves nothing or that rounding would exceed `noise`.
    """
    total = sum(cells[1:], cells[0])
    saves_work = total.max() <= min(30 * len(total), 1e4 + len(total))
    if not (saves_work and total.sum() * 1e-16 <= noise and all(map(_is_whole, cells))):
        return None
    passing = [_groups_past_each_count(counts) for counts in (total, *cells)]

    def crowding(weight: Array, groups: Array) -> Array:
        """The log of how much each count has made the next more likely, over all groups."""
        steps, flat = np.arange(float(len(groups))), weight.reshape(-1, 1)
        sums = in_blocks(lambda some: np.log1p(steps / flat[some]) @ groups, len(flat), PAIRS // (len(steps) + 1) + 1)
        return np.concatenate(sums).reshape(weight.shape)

    def log_evidence(weights: Sequence[Array]) -> Array:
        worth = sum(weights[1:], weights[0])
        pairs = zip(weights, passing[1:], strict=True)
        return sum(special.xlogy(n.sum(), w / worth) + crowding(w, n) for w, n in pairs) - crowding(worth, passing[0])

    return log_evidence


def _groups_past_each_count(counts: Array) -> Array:
    return len(counts) - np.bincount(counts.astype(np.intp)).cumsum()[:-1].astype(np.float64)


def _is_whole(column: Array) -> bool:
    return all(np.array_equal(part, np.floor(part)) for part in (column[:50], column)) and column.min() >= 0
