"""Any prior that can be written down: a function, a frozen SciPy distribution, or part of another prior."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from exactbayes.distributions.arguments import finite, number, ordered
from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.families.normal import Normal
from exactbayes.distributions.product import Product
from exactbayes.errors import UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.points import Points, Range

MOST_PEAKS = 32


class Density(Product):
    """A distribution from its log density, which need not be normalised.

    `breaks` lists its kinks and jumps. Peaks are found by a scan; list any that is narrower than a thousandth of
    its distance from zero or from an end, since a scan can step over it.

    >>> round(Density(lambda x: -abs(x), breaks=[0]).var(), 9)
    2.0
    """

    def __init__(
        self,
        logpdf: Callable[[Any], Any],
        lower: float = -math.inf,
        upper: float = math.inf,
        breaks: Sequence[float] = (),
    ) -> None:
        if not callable(logpdf):
            raise UsageError(f"logpdf is {logpdf!r}, but it must be a function")
        limits = Range(*ordered(float(number("lower", lower)), float(number("upper", upper))))
        kinks = tuple(float(x) for x in np.ravel(finite("breaks", breaks)) if lower < x < upper)
        super().__init__([_Function.unchecked(logpdf=logpdf, limits=limits, breaks=kinks)])

    def __repr__(self) -> str:
        return repr(self.factors[0])


class Truncated(Product):
    """Another distribution, cut to the values from `lower` to `upper`.

    >>> from exactbayes import Normal
    >>> round(Truncated(Normal(0, 1), lower=0).mean(), 9)
    0.797884561
    """

    parameters = ("factors", "limits", "dist", "lower", "upper")
    dist: Distribution
    lower: Real
    upper: Real

    def __init__(self, dist: Any, lower: Real | None = None, upper: Real | None = None) -> None:
        from exactbayes.distributions.convert import as_distribution

        dist = as_distribution(dist)
        lower = number("lower", -math.inf if lower is None else lower)
        lower, upper = ordered(lower, number("upper", math.inf if upper is None else upper))
        if dist.is_whole or dist._atoms():
            raise UsageError(f"only a continuous distribution can be truncated, and {dist!r} is not one")
        super().__init__([dist], Range(lower, upper))
        if not np.all(self.limits.lower < self.limits.upper):
            raise UsageError(f"{dist!r} has no mass between {spelled(lower)} and {spelled(upper)}")
        self._set(dist=dist, lower=lower, upper=upper)

    def __repr__(self) -> str:
        return f"Truncated({self.dist!r}, lower={spelled(self.lower)}, upper={spelled(self.upper)})"

    def _in_scipy(self) -> tuple[Any, ...]:
        if not isinstance(bell := self.dist, Normal):
            return super()._in_scipy()
        scores = ((end - bell.mu) / bell.sigma for end in (self.lower, self.upper))
        return "truncnorm", *scores, bell.mu, bell.sigma


class _Function(Factor):
    parameters = ("logpdf", "limits", "breaks")
    logpdf: Callable[[Any], Any]
    limits: Range
    breaks: tuple[float, ...]

    def __repr__(self) -> str:
        name = getattr(self.logpdf, "__name__", "logpdf")
        return f"Density({name}, lower={spelled(self.limits.lower)}, upper={spelled(self.limits.upper)})"

    def _mapped(self, change: Any, outer: int = 0) -> _Function:
        return self  # it holds no array, and its scan is worth keeping

    @property
    def support(self) -> Range:
        return self.limits

    def _logpdf(self, x: Array) -> Real:
        flat = np.ravel(x)
        try:
            heights = self.logpdf(flat)
        except (TypeError, ValueError):  # written with `math` or `if`, for one float at a time
            heights = [_one_height(self.logpdf, value) for value in flat.tolist()]
        return (np.asarray(heights, dtype=np.float64) + np.zeros_like(flat)).reshape(np.shape(x))

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        """Close to an end, floats are too coarse for the function: continue it as the power law that it nears."""
        x = np.clip(at.x, *self._innermost)
        heights = self._logpdf(x)
        for end, power in self._powers:
            heights = heights + power * at.log_shortfall(end, x)
        return 0.0, heights

    @cached_property
    def _innermost(self) -> tuple[float, float]:
        lower, upper = (max(math.ulp(end), 1e-140) if math.isfinite(end) else 0.0 for end in self.limits)
        return self.limits.lower + lower, self.limits.upper - upper

    @cached_property
    def _powers(self) -> list[tuple[float, float]]:
        powers = []
        for end, inner in zip(self.limits, self._innermost, strict=True):
            if math.isfinite(end):
                near, far = self._logpdf(np.array([inner, end + 16 * (inner - end)]))
                powers.append((end, (far - near) / math.log(16)))
        return [(end, power) for end, power in powers if 1e-9 < abs(power) < math.inf]

    def _landmarks(self) -> Landmarks:
        return [*self._peaks, *((kink, math.nan) for kink in self.breaks)]

    @cached_property
    @quiet
    def _peaks(self) -> Landmarks:
        """The highest local maxima of the density along the unfolded line, each with its width."""
        origins = [x for x in (*self.limits, 0.0, *self.breaks[:MOST_PEAKS]) if math.isfinite(x)]
        reach = np.concatenate([np.logspace(-100, -6, 940), np.logspace(-6, 12, 18_000), np.logspace(12, 100, 880)])
        x = np.unique(np.add.outer(origins, np.concatenate([-reach, [0.0], reach])))
        x = x[(x > self.limits.lower) & (x < self.limits.upper)]
        heights = self._unfolded(x)
        if not (heights > -math.inf).any():
            raise UsageError(f"{self!r} is zero or NaN everywhere; list where its mass is in breaks=")
        if (heights == math.inf).any():
            raise UsageError(f"{self!r} is infinite at {x[heights.argmax()]}; make that point an end of its range")
        # Of a run of points level to within rounding, the first stands for all.
        moves = np.flatnonzero(np.abs(np.diff(heights, prepend=-math.inf)) > 1e-9 * (1 + np.abs(heights)))
        level = np.pad(heights[moves], 1, constant_values=-math.inf)
        tops = np.flatnonzero((level[1:-1] > level[:-2]) & (level[1:-1] > level[2:]))
        tops = tops[np.argsort(-heights[moves[tops]])][:MOST_PEAKS]
        edges = np.append(moves, len(x) - 1)
        marks = [self._zoomed(x[max(edges[top] - 1, 0)], x[edges[top + 1]]) for top in tops]
        middle = (self.limits.lower + self.limits.upper) / 2
        return [*marks, (middle if math.isfinite(middle) else 0.0, min(1.0, self.limits.upper - self.limits.lower))]

    def _zoomed(self, low: float, high: float) -> tuple[float, float]:
        for _ in range(20):
            x = np.linspace(low, high, 33)
            heights = self._unfolded(x)
            top = int(heights.argmax())
            if heights[top] - heights[[max(top - 1, 0), min(top + 1, 32)]].min() < 0.1:
                break
            low, high = x[max(top - 1, 0)], x[min(top + 1, 32)]
        steps = np.logspace(-100, 100, 801)
        sides = np.clip(x[top] + np.multiply.outer([-1, 1], steps), *self._innermost)
        fallen = (self._unfolded(sides) < heights[top] - 0.5).all(axis=0)
        return float(x[top]), float(steps[fallen.argmax()]) if fallen.any() else math.inf

    def _unfolded(self, x: Array) -> Array:
        return np.nan_to_num(
            self._logpdf(x) + np.log(self.limits.stretch(x)), nan=-math.inf, neginf=-math.inf, posinf=math.inf
        )


def _one_height(logpdf: Callable[[float], float], x: float) -> float:
    try:
        return logpdf(x)
    except (ArithmeticError, ValueError):  # math.log(0), or an overflow far out in a tail
        return -math.inf
