"""One arm of a study, whose data at a look are one number: a count, or a mean."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from exactbayes.analysis.design.axes import Axis, CountAxis
from exactbayes.analysis.origin import moved
from exactbayes.distributions import Beta, Binomial, Distribution, Gamma, Normal, Poisson
from exactbayes.errors import ImproperError, UsageError
from exactbayes.inference import Model, routes
from exactbayes.inference.likelihood import row_stats
from exactbayes.models.measurement import MeasurementModel
from exactbayes.numerics.elementwise import Array, Real, every
from exactbayes.numerics.points import Range
from exactbayes.statistics import POSITIVE, Stats, Support

TAIL = 3e-15  # the mass left out on each side of an axis
SHARPNESS = 24.0  # ripples too fine for an axis's nodes have died away to exp(-SHARPNESS)
PARTS = 4.0  # points to a step where the data are continuous


@dataclass(frozen=True)
class Arm:
    """`model` takes the data of a look as one row, and `prior` is what is believed before them."""

    model: Model[Any]
    prior: Distribution

    is_whole: ClassVar[bool] = True
    noun: ClassVar[str] = "count"

    @property
    def sizes(self) -> Support:
        """The sizes that a look may have."""
        return POSITIVE

    def condition(self, size: Real) -> Real:
        """What the model must be told of a row that sums up data of this size."""
        return size

    def data(self, value: Real, size: Real) -> Distribution:
        """The distribution of the data where the parameter is `value`."""
        return self.model.observation(value, self.condition(size))

    def possible(self, size: Real) -> Range:
        """The least and the greatest data that there can be."""
        return self.data(0.5, size).support

    def predictive(self, truth: Distribution, size: Real) -> Distribution:
        """And where it has the distribution `truth`."""
        return routes.predictive(self.model, truth, {self.model.conditions[0].name: self.condition(size)})

    def stats(self, data: Real, size: Real) -> Stats:
        return row_stats(self.model, data, (self.condition(size),))

    def posterior(self, data: Real, size: Real) -> Distribution:
        dist = routes.posterior(self.model, self.prior, self.stats(data, size))
        if not (self.prior.proper or every(dist.proper)):
            raise ImproperError(
                f"some data that the study may see leave the prior {self.prior!r} improper; use a proper one"
            )
        return dist

    def moved(self, by: float) -> Arm:
        return replace(self, prior=moved(self.prior, by))

    def error(self, data: Real, size: Real) -> Real:
        """Roughly the standard error of the data as an estimate of the parameter."""
        return self.model.peak(self.stats(data, size))[1]

    def axis(self, ends: Array, sizes: Array, smoothing: Array) -> Axis:
        """The data that a parameter between two `ends` can give, if they are as smooth as `smoothing` rows'."""
        raise NotImplementedError

    def masses(self, truth: Distribution, size: Real, data: Array, spacing: Real) -> Real:
        """The probability that each of these evenly spaced values stands for."""
        dist = self.predictive(truth, size)
        return (dist.pmf(data) if self.is_whole else dist.pdf(data)) * spacing

    def bridge(self, before: Array, after: Array, sizes: Array, step: float, value: float) -> Array:
        """The chance of the data at one look (a row) given those at the next (a column).

        It is the same for every value of the parameter, since the later data are sufficient for it.
        """
        raise NotImplementedError

    def origin(self, after: Array, sizes: Array) -> tuple[float, float]:
        """The range of the data at one look, given that those at the next are among `after`."""
        raise NotImplementedError


class CountArm(Arm):
    """Successes in trials, or events in an exposure."""

    @property
    def sizes(self) -> Support:
        return self.model.conditions[0].support

    def axis(self, ends: Array, sizes: Array, smoothing: Array) -> Axis:
        variance = self.data(ends, 1.0).var().min() * smoothing
        step = np.floor(np.pi / np.arccos(np.maximum(1 - SHARPNESS / variance, -1.0)))
        return CountAxis(self.data(ends[0], sizes).ppf(TAIL), self.data(ends[1], sizes).isf(TAIL), step, step)

    def bridge(self, before: Array, after: Array, sizes: Array, step: float, value: float) -> Array:
        gains = np.arange(after[0] - before[-1], after[-1] - before[0] + 1)
        counts = np.concatenate([before, after, gains])
        among = np.repeat([*sizes, sizes[1] - sizes[0]], [len(before), len(after), len(gains)])
        first, both, rest = np.split(self.data(value, among).logpmf(counts), [len(before), -len(gains)])
        gain = (after - gains[0]).astype(np.intp) - before.astype(np.intp)[:, None]
        return _weights(rest[gain] + first[:, None] - both, step)

    def origin(self, after: Array, sizes: Array) -> tuple[float, float]:
        share = sizes[0] / sizes[1]
        reach = 8.5 * math.sqrt(after[-1] * share * (1 - share)) + 24  # by Bernstein's inequality
        return after[0] * share - reach, after[-1] * share + reach


@dataclass(frozen=True)
class MeanArm(Arm):
    """A mean of n rows is one reading with a standard error of sigma / sqrt(n)."""

    sigma: float

    is_whole = False
    noun = "mean"

    def condition(self, size: Real) -> Real:
        return self.sigma / np.sqrt(size)

    def axis(self, ends: Array, sizes: Array, smoothing: Array) -> Axis:
        step = np.pi * self.sigma * np.sqrt(smoothing / SHARPNESS / 2) / sizes
        low, high = self.data(ends[0], sizes).ppf(TAIL), self.data(ends[1], sizes).isf(TAIL)
        return Axis(low, high, step, np.full(len(sizes), PARTS))

    def bridge(self, before: Array, after: Array, sizes: Array, step: float, value: float) -> Array:
        return _weights(Normal.unchecked(mu=after, sigma=self._drift(sizes)).logpdf(before[:, None]), step)

    def origin(self, after: Array, sizes: Array) -> tuple[float, float]:
        return after[0] - 8.5 * self._drift(sizes), after[-1] + 8.5 * self._drift(sizes)

    def _drift(self, sizes: Array) -> float:
        return self.sigma * math.sqrt((sizes[1] - sizes[0]) / sizes[0] / sizes[1])


class SettledArm(Arm):
    """An arm that gets no data, so that its prior stands. A threshold is one, known exactly."""

    def posterior(self, data: Real, size: Real) -> Distribution:
        return self.prior

    def axis(self, ends: Array, sizes: Array, smoothing: Array) -> Axis:
        return CountAxis(*np.zeros((2, len(sizes))), *np.ones((2, len(sizes))))

    def masses(self, truth: Distribution, size: Real, data: Array, spacing: Real) -> Real:
        return np.ones(len(data))

    def bridge(self, before: Array, after: Array, sizes: Array, step: float, value: float) -> Array:
        return np.ones((1, 1))

    def origin(self, after: Array, sizes: Array) -> tuple[float, float]:
        return 0.0, 0.0


def arm_of(model: Any) -> Arm:
    """The arm whose rows follow a model, if their total is sufficient and stays in the family of one row."""
    if not isinstance(model, Model):
        raise UsageError(f"{model!r} is not a model; give one such as BinomialModel(prior=Beta(1, 1))")
    if model.prior.batch_shape:
        raise UsageError(f"a design takes one prior for an arm, not the array {model.prior!r}")
    if model.family in (Beta, Gamma, Normal):
        row = model.observation(0.5, *[1.0] * len(model.conditions))
        if isinstance(row, (Binomial, Poisson)) and len(model.conditions) == 1:
            return CountArm(model, model.prior)
        if isinstance(row, Normal) and model.family is Normal and not model.conditions:
            return MeanArm(MeasurementModel(), model.prior, row.sigma)
    raise UsageError(
        "a study can be planned for the bernoulli, binomial and poisson models, and for the normal model with"
        f" sigma given, but not for this {model.name} model"
    )


def _weights(log_density: Array, step: float) -> Array:
    """The floor keeps out subnormal numbers, which slow a matrix product a hundredfold."""
    return np.exp(np.fmax(log_density, -100.0)) * step
