"""Where the current segment may have started, carried forward a block of rows at a time.

Each start has the log weight of the best segmentation that leads to it, and a factor by which all of them together
outweigh that one. The first gives the locations. It also scales the sums, which so become a triangular solve.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from exactbayes.analysis.changes.segments import Block, impossible, log_evidence, taken
from exactbayes.distributions.arguments import checked
from exactbayes.inference import Model
from exactbayes.numerics.elementwise import Array
from exactbayes.statistics import Stats
from exactbayes.statistics.stats import map_leaves

MAX_STARTS = 600
NEGLIGIBLE = 1e-8  # of the weight of a start that has only just been proposed
NEWEST = 4  # the starts that set that standard
AGES_PER_DOUBLING = 8  # over the cap, the heaviest start of each age is spared
LOG_TINY = -400.0  # as good as zero, and short of underflow, which is slow


class Rules(NamedTuple):
    model: Model[Any]
    log_odds: float  # of a change before any one row
    max_starts: int

    @staticmethod
    def of(model: Model[Any], expected_length: float, max_starts: int) -> Rules:
        rule = "one whole number of 10 or more"
        most = checked("max_starts", max_starts, rule, lambda x: (np.ndim(x) == 0) & (x >= 10) & (x % 1 == 0))
        return Rules(model, log_odds(expected_length), int(most))


def log_odds(expected_length: float) -> float:
    rule = "one finite number above 1: the rows in a typical segment"
    length = checked("expected_length", expected_length, rule, lambda x: (np.ndim(x) == 0) & (x > 1) & (x < math.inf))
    return -math.log(length - 1)


class Starts(NamedTuple):
    """The rows at which the current segment may have started, in order, and last of all the next row."""

    rows: Array
    log_best: Array
    factor: Array
    stats: Stats | None  # of the rows seen since each start but the last
    shares: Array  # and its probability, given the rows seen
    log_kept: float  # the probability that pruning has left

    @property
    def pruned(self) -> float:
        return abs(math.expm1(self.log_kept))


BEGINNING = Starts(np.zeros(1, np.intp), np.zeros(1), np.ones(1), None, np.zeros(0), 0.0)


class Step(NamedTuple):
    """What the backward pass needs of a block. Columns are the earlier starts, then the row after each row."""

    weights: Array  # of the segment from each start to each row, relative to the row's best
    factor: Array
    kept: Array  # the columns that were carried on
    origins: Array  # for each row, the start of the best segment that ends there


def advance(rules: Rules, starts: Starts, block: Block, room: Array) -> tuple[Starts, Step]:
    """Take in a block. Its weights are written in `room`."""
    size, old = len(block.log_evidence), len(starts.rows)
    rows = np.concatenate([starts.rows, starts.rows[-1] + np.arange(1, size + 1)])
    scores, since = room.reshape(size, len(rows)), [block.tails]
    if starts.stats is not None:
        longer = Stats.combine([taken(starts.stats, None), block.heads])
        np.add(log_evidence(rules.model, longer), starts.log_best[:-1], out=scores[:, : old - 1])
        since.insert(0, taken(longer, -1))
    scores[:, old - 1] = block.log_evidence[:, 0] + starts.log_best[-1]
    best = _best_ends(scores, block, rules.log_odds)
    if not np.isfinite(best).all():
        raise impossible(rules.model)
    origins = rows[scores.argmax(axis=1)]
    scores -= best[:, None]
    weights = np.exp(np.maximum(scores, LOG_TINY, out=scores), out=scores)
    factor = np.concatenate([starts.factor, solved(weights, weights[:, :old] @ starts.factor)])
    log_best = np.concatenate([starts.log_best, best + rules.log_odds]) - best[-1]

    shares = weights[-1, :-1] * factor[:-1] / factor[-1]
    keep = _worth_keeping(np.maximum(shares, weights[-1, :-1]), rows[-1] - rows[:-1], rules.max_starts)
    kept, dropped = np.append(keep.nonzero()[0], len(keep)), shares[~keep].sum()
    after = Starts(
        rows[kept],
        log_best[kept],
        np.maximum(factor[kept] / factor[-1], 1e-100),
        map_leaves(lambda *leaves: np.concatenate(leaves)[keep], *since),
        shares[keep] / (1 - dropped),
        starts.log_kept + np.log1p(-dropped),
    )
    return after, Step(weights, factor, kept, origins)


def solved(weights: Array, totals: Array, backwards: bool = False) -> Array:
    """Totals at each row of a block, once the segments inside it have passed theirs on."""
    from scipy.linalg.blas import dtrsv

    return dtrsv(-weights[:, -len(weights) :].T, totals, trans=not backwards, diag=True)


def _best_ends(scores: Array, block: Block, log_odds: float) -> Array:
    """The best score at each row. Fills in the scores of the block's own starts, a further change each round."""
    size = len(scores)
    own, best = scores[:, -size:], scores[:, :-size].max(axis=1)
    own[:, -1] = -math.inf
    while True:
        np.add(block.log_evidence[:, 1:], best[:-1] + log_odds, out=own[:, :-1])
        challenger = own.max(axis=1)
        if not (challenger > best).any():
            return best
        best = np.maximum(best, challenger)


def _worth_keeping(weights: Array, ages: Array, most: int) -> Array:
    """A start is judged against the newest, since under a vague prior even a true one begins with a tiny weight.

    Over the cap the heaviest stay, but of every age: one uncertain change must not crowd out all later ones.
    """
    keep = weights > NEGLIGIBLE * weights[-NEWEST:].min()
    if np.count_nonzero(keep) > most:
        priority = np.where(keep, weights + _leads_its_age(weights, ages, most // 2), 0.0)
        keep[np.argpartition(priority, -most)[:-most]] = False
    return keep


def _leads_its_age(weights: Array, ages: Array, most_bands: int) -> Array:
    """Whether each start is the heaviest in its band of ages. The oldest comes first."""
    bands = np.floor(np.log2(ages) * min(AGES_PER_DOUBLING, most_bands / np.log2(2 * ages[0])))
    opens = np.append(True, bands[1:] != bands[:-1])
    return weights == np.maximum.reduceat(weights, np.flatnonzero(opens))[np.cumsum(opens) - 1]
