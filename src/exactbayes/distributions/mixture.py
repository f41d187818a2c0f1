"""Weighted averages of distributions, and a few named values."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import chain
from typing import Any, Self

import numpy as np

from exactbayes.distributions import searches
from exactbayes.distributions.arguments import checked, finite, non_negative
from exactbayes.distributions.base import Landmarks, Law
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.blend import Blend
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.joint.base import Joint
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, Real, every, exp, log, quiet, real, some, where
from exactbayes.numerics.points import Points, Range


class Mixture(Blend):
    """One of several beliefs is right, with the chances `weights`. Data update each and reweigh them all.

    >>> from exactbayes import Beta
    >>> round(Mixture([Beta(1, 1), Beta(10, 2)], [0.2, 0.8]).mean(), 6)
    0.766667
    """

    parameters = ("components", "shares", "log_shares")
    components: tuple[Any, ...]
    shares: tuple[Real, ...]
    log_shares: tuple[Real, ...]  # kept too, since a share that has underflowed can still recover

    def __init__(self, components: Sequence[Any], weights: Sequence[Real] | None = None) -> None:
        from exactbayes.distributions.convert import as_law

        if (isinstance(components, Law) and not components.batch_shape) or np.isscalar(weights):
            raise UsageError("a Mixture takes two lists, like Mixture([Beta(1, 1), Beta(10, 2)], [0.2, 0.8])")
        laws = tuple(map(as_law, components))
        weights = [1.0] * len(laws) if weights is None else weights
        if not laws or len(weights) != len(laws):
            raise UsageError(f"there are {len(laws)} components and {len(weights)} weights; give one for each")
        if improper := [law for law in laws if not np.all(law.proper)]:
            raise UsageError(f"a mixture's components must be proper, and {improper[0]!r} is not")
        shares = [non_negative("a weight", weight) for weight in weights]
        total = checked("the sum of the weights", sum(shares), "above 0", lambda x: x > 0)
        shares = [share / where(abs(total - 1) < 1e-14, 1.0, total) for share in shares]
        object.__setattr__(self, "__class__", _kind(laws, type(self)))
        self._set(components=laws, shares=tuple(shares), log_shares=tuple(map(log, shares)))

    @classmethod
    @quiet
    def reweighted(cls, components: Sequence[Law], log_weights: Sequence[Real]) -> Self:
        """The mixture whose weights are in proportion to `exp(log_weights)`."""
        top = reduce(np.maximum, log_weights)
        total = np.log(sum(np.exp(weight - top) for weight in log_weights))
        logs = tuple(real(weight - top - total) for weight in log_weights)
        return cls.unchecked(components=tuple(components), shares=tuple(map(exp, logs)), log_shares=logs)

    def __repr__(self) -> str:
        return f"Mixture({spelled(self.components)}, weights={spelled(self.shares)})"

    @property
    def weights(self) -> Array:
        """The probability of each component, along the first axis."""
        return np.array(np.broadcast_arrays(*self.shares))

    @property
    def is_whole(self) -> bool:  # type: ignore[override]
        return all(getattr(component, "is_whole", False) for component in self.components)

    @property
    def proper(self) -> Any:
        return reduce(np.logical_and, (share == share for share in self.shares))

    @property
    def support(self) -> Range:
        lowers, uppers = zip(*self._of_parts(lambda part: part.support), strict=True)
        return Range(real(reduce(np.minimum, lowers)), real(reduce(np.maximum, uppers)))

    def marginal(self, name: str) -> Mixture:
        return self.mapped(lambda component: component.marginal(name))

    def mapped(self, change: Callable[[Any], Law]) -> Mixture:
        """The mixture, with the same weights, of what `change` makes of each component."""
        components = tuple(map(change, self.components))
        kind = _kind(components, Discrete if all(isinstance(x, Atom) for x in components) else Mixture)
        return kind.unchecked(components=components, shares=self.shares, log_shares=self.log_shares)

    @property
    def _live(self) -> list[tuple[Any, Real, Real]]:
        """The components that have any weight, each with its share and the log of that."""
        parts = zip(self.components, self.shares, self.log_shares, strict=True)
        return [(part, share, log_share) for part, share, log_share in parts if some(log_share != -math.inf)]

    def _of_parts(self, formula: Callable[..., Any], *arguments: Real) -> list[Any]:
        return [formula(part, *arguments) for part, _, _ in self._live]

    def _weighed(self, values: Sequence[Real]) -> Real:
        pairs = zip(self._live, values, strict=True)
        return sum(where(share > 0, np.multiply(share, value), 0.0) for (_, share, _), value in pairs)

    def _log_weighed(self, logs: Sequence[Real]) -> Real:
        pairs = zip(self._live, logs, strict=True)
        return reduce(np.logaddexp, (where(weight > -math.inf, weight + x, -math.inf) for (_, _, weight), x in pairs))

    def _inside(self, formula: Callable[[Array], Real], x: Array) -> Real:
        return formula(x)  # each component minds its own support, and an angle's has no end

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        return 0.0, self._log_average(log_density_within, at)

    def _landmarks(self) -> Landmarks:
        """The whole mixture's bulk, then each part's landmarks, then the ends that a part has inside the support."""
        marks = self._of_parts(lambda part: part._landmarks())
        bulks = [own[0] for own in marks]
        middle = self._weighed([centre for centre, _ in bulks])
        spread = np.sqrt(self._weighed([np.hypot(centre - middle, width) ** 2 for centre, width in bulks]))
        whole, supports = self.support, self._of_parts(lambda part: part.support)
        ends = (end for support in supports for end, outer in zip(support, whole, strict=True) if some(end != outer))
        return [(middle, spread), *chain(*marks), *((end, math.nan) for end in ends)]

    def _atoms(self) -> list[Real]:
        return list(chain(*self._of_parts(lambda part: part._atoms())))

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        left, draws = rng.random(shape), None
        for part, share, _ in self._live:
            draw = part._sample(shape, rng)
            draws = draw if draws is None else self._chosen(left >= 0, draw, draws)
            left = left - share
        return draws

    def _chosen(self, taken: Any, draws: Any, others: Any) -> Any:
        return np.where(taken, draws, others)


class Discrete(Mixture):
    """A few named values with their probabilities. As a mixture's component, one value is a point null.

    >>> Discrete({0.5: 0.9, 0.51: 0.1}).pmf(0.5)
    0.9
    """

    def __init__(self, probabilities: Mapping[float, Real]) -> None:
        if not isinstance(probabilities, Mapping):
            raise UsageError(
                f"Discrete takes values with their probabilities, like {{0.5: 0.9, 0.6: 0.1}}, not {probabilities!r}"
            )
        values = sorted(probabilities, key=lambda value: finite("a value", value))
        super().__init__([Atom.unchecked(value=float(value)) for value in values], [probabilities[v] for v in values])

    def __repr__(self) -> str:
        pairs = (f"{spelled(atom.value)}: {spelled(s)}" for atom, s in zip(self.components, self.shares, strict=True))
        return f"Discrete({{{', '.join(pairs)}}})"

    @property
    def values(self) -> Array:
        return np.array([atom.value for atom in self.components])

    def _quantile(self, p: Real, upper: bool) -> Real:
        found = self.components[-1].value + np.zeros(np.broadcast_shapes(np.shape(p), self.batch_shape))
        return searches.onto_atoms(self, p, upper, found)


class Atom(Distribution):
    """All the mass on one value."""

    parameters = ("value",)
    value: Real

    def __repr__(self) -> str:
        return f"Discrete({{{spelled(self.value)}: 1}})"

    @property
    def support(self) -> Range:
        return Range(self.value, self.value)

    def _logpdf(self, x: Array) -> Real:
        return np.zeros_like(x) - math.inf

    def _logpmf(self, x: Array) -> Real:
        return where(x == self.value, 0.0, -math.inf)

    def _tails(self, x: Array) -> tuple[Real, Real]:
        return (x >= self.value) * 1.0, (x < self.value) * 1.0

    def _quantile(self, p: Real, upper: bool) -> Real:
        return self.value + 0 * p

    def _mean(self) -> Real:
        return self.value

    def _var(self) -> Real:
        return 0.0

    def _atoms(self) -> list[Real]:
        return [self.value]


def log_density_parts(dist: Distribution, at: Points) -> tuple[Real, Real]:
    """`_log_density`, at points that may range more widely than the distribution does."""
    lower, upper = dist.support
    if np.all(lower <= at.within.lower) and np.all(upper >= at.within.upper):
        return dist._log_density(at)
    inside = (at.x > lower) & (at.x < upper)
    return 0.0, where(inside, dist._logpdf(np.clip(at.x, lower, upper)), -math.inf)


def _kind(components: Sequence[Law], plain: type[Mixture]) -> type[Mixture]:
    """A mixture of joint distributions is a joint distribution."""
    if all(isinstance(x, Distribution) and not isinstance(x, Joint) for x in components):
        return plain
    from exactbayes.distributions.joint.mixture import JointMixture

    return JointMixture


def log_density_within(dist: Distribution, at: Points) -> Real:
    level, change = log_density_parts(dist, at)
    if every(np.abs(level) < 1e4):
        return level + change
    return where(np.abs(level) < 1e4, level + change, dist._logpdf(at.x))  # the two would cancel
