"""The true values under which a design is judged."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from exactbayes.distributions import Distribution
from exactbayes.distributions.mixture import Atom
from exactbayes.numerics.elementwise import Array

TRUTH_TAIL = 1e-13  # of a distribution of true values, left out on each side


class Truths(NamedTuple):
    """Each arm's true value: a distribution, or an Atom with a column of values."""

    control: Distribution
    treatment: Distribution

    @property
    def cases(self) -> int:
        return max(math.prod(truth.batch_shape) for truth in self)

    def take(self, cases: Array) -> Truths:
        return Truths(*(truth[cases] if truth.batch_shape else truth for truth in self))

    def ends(self) -> Array:
        """The least and the greatest value of each arm."""
        return np.array([true_range(truth) for truth in self])


def true_range(truth: Distribution) -> Array:
    if isinstance(truth, Atom):
        return np.array([np.min(truth.value), np.max(truth.value)])
    return np.array(truth.interval(1 - 2 * TRUTH_TAIL))


def typical(truth: Distribution) -> float:
    return float(np.median(truth.median()))
