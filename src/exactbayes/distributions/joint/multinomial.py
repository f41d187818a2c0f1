"""What data in categories look like: one label or a row of counts, at known shares or uncertain ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.arguments import whole
from exactbayes.distributions.families.counts import BetaBinomial, Binomial
from exactbayes.distributions.joint.base import Joint, padded, shaped
from exactbayes.distributions.joint.dirichlet import Dirichlet, shares
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.special import log_dirichlet_evidence, log_multinomial_peak, log_poisson, log_poisson_peak


class Categorical(Joint):
    """One of the `categories`, with the chances `p`. Its entries say whether it is each of them.

    >>> Categorical([0.25, 0.75], ["rain", "sun"]).pmf("sun")
    0.75
    """

    parameters = ("p", "categories")
    own_axes: ClassVar[dict[str, int]] = {"p": 1}
    p: Array
    categories: tuple[Any, ...]

    def __init__(self, p: Any, categories: Sequence[Any] | None = None) -> None:
        labels = tuple(range(np.atleast_1d(p).shape[-1]) if categories is None else categories)
        self._set(p=shares("p", p, len(labels)), categories=labels)

    @property
    def proper(self) -> Any:
        return ~np.isnan(self.p).any(axis=-1)

    def pmf(self, value: Any) -> Real:
        """The chance of a category, or of each of an array of them."""
        places = np.vectorize(self._place, otypes=[np.intp])(np.asarray(value, dtype=object))
        shape = np.broadcast_shapes(places.shape, self.batch_shape)
        chances = np.broadcast_to(self.p, (*shape, len(self.categories)))
        return self._masked(np.take_along_axis(chances, np.broadcast_to(places, shape)[..., None], -1)[..., 0])

    @quiet
    def logpmf(self, value: Any) -> Real:
        return self._masked(np.log(self.pmf(value)))

    def _place(self, label: Any) -> int:
        """A number and its text find each other, since files hold only text."""
        if label in self.categories:
            return self.categories.index(label)
        if str(label) in (texts := list(map(str, self.categories))):
            return texts.index(str(label))
        raise UsageError(f"there is no category {label!r}; the choices are {list(self.categories)}")

    def _entries(self) -> Binomial:
        return Binomial.unchecked(trials=1.0, p=self.p)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        places = (rng.random((*shape, 1)) >= self.p.cumsum(axis=-1)[..., :-1]).sum(axis=-1)
        return np.array(self.categories, dtype=object)[places]


class Multinomial(Joint):
    """How many of `trials` draws fall in each category, when the chances are `p`."""

    parameters = ("trials", "p")
    own_axes: ClassVar[dict[str, int]] = {"p": 1}
    trials: Real
    p: Array

    def __init__(self, trials: Real, p: Any) -> None:
        self._set(trials=whole("trials", trials), p=shares("p", p, np.atleast_1d(p).shape[-1]))

    @quiet
    def logpmf(self, value: Any) -> Real:
        counts = shaped("the counts", value, self.p.shape[-1])
        mass = log_poisson(counts, padded(self.trials) * self.p).sum(axis=-1) - log_poisson_peak(self.trials)
        return self._masked(_if_possible(counts, self.trials, mass))

    def _entries(self) -> Binomial:
        return Binomial.unchecked(trials=padded(self.trials), p=self.p)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.multinomial(np.asarray(self.trials, dtype=np.int64), np.nan_to_num(self.p), shape) * 1.0


class DirichletMultinomial(Joint):
    """How many of `trials` draws fall in each category, when the chances are Dirichlet(alpha)."""

    parameters = ("trials", "alpha")
    own_axes: ClassVar[dict[str, int]] = {"alpha": 1}
    trials: Real
    alpha: Array

    def __init__(self, trials: Real, alpha: Any) -> None:
        self._set(trials=whole("trials", trials), alpha=Dirichlet(np.atleast_1d(alpha)).alpha)

    @property
    def proper(self) -> Any:
        return self._shares.proper

    @quiet
    def logpmf(self, value: Any) -> Real:
        counts = shaped("the counts", value, self.alpha.shape[-1])
        cells = by_category(counts)
        mass = log_multinomial_peak(cells) + log_dirichlet_evidence(by_category(self.alpha), cells)
        return self._masked(_if_possible(counts, self.trials, mass))

    @property
    def _shares(self) -> Dirichlet:
        return Dirichlet.unchecked(alpha=self.alpha)

    def _entries(self) -> BetaBinomial:
        each = self._shares._entries()
        return BetaBinomial.unchecked(trials=padded(self.trials), a=each.a, b=each.b)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return Multinomial.unchecked(trials=self.trials, p=self._shares._sample(shape, rng))._sample(shape, rng)


def by_category(values: Array) -> list[Real]:
    """The last axis as a list: of floats, or of an array for each category."""
    return values.tolist() if values.ndim == 1 else list(np.moveaxis(values, -1, 0))


def _if_possible(counts: Array, trials: Real, log_mass: Real) -> Real:
    possible = ((counts >= 0) & (counts == np.floor(counts))).all(axis=-1) & (counts.sum(axis=-1) == trials)
    return np.where(possible, log_mass, -math.inf)
