"""What planning gives back. Each holds its numbers, and reads as a table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactbayes.analysis.design import tables
from exactbayes.analysis.design.truths import Truths, typical
from exactbayes.distributions import Distribution
from exactbayes.inference import Model
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, real
from exactbayes.output import Result, Table

if TYPE_CHECKING:
    from exactbayes.analysis.design.design import Design


class Boundaries(NamedTuple):
    """The counts or means that stop a study, with the looks along the last axis, and NaN where none does.

    A count on a boundary stops the study, as does any further out. `control` holds the control's data.
    """

    success: Array
    futility: Array
    control: Array | None


@dataclass(frozen=True, repr=False, eq=False)
class Outcomes(Result):
    """How a design ends under some true values. Arrays have their shape, and then an axis for the looks."""

    design: Design
    truths: Truths
    success: Array  # the probability of stopping at each look with success
    futility: Array  # and for futility

    @property
    def prob_success(self) -> Real:
        return real(np.minimum(self.success.sum(axis=-1), 1.0))

    @property
    def stop(self) -> Array:
        """The probability of ending at each look, for any reason."""
        early = (self.success + self.futility)[..., :-1]
        return np.concatenate([early, np.maximum(1 - early.sum(axis=-1, keepdims=True), 0.0)], axis=-1)

    @property
    def expected_n(self) -> Real:
        """The average size at the end, of all arms together."""
        return real(self.stop @ self.design.sizes.sum(axis=0))

    @property
    def control(self) -> float | None:
        """The control's true value, or a typical one. None with one arm."""
        return None if self.design.control is None else typical(self.truths.control)

    @cached_property
    def boundaries(self) -> Boundaries:
        """With two arms, these are the treatment's when the control's data are typical of its true value."""
        if self.control is None:
            return self.design.boundaries()
        control_data = self.design.study.rule.control.data(self.control, self.design.sizes[0])
        return self.design.boundaries(control_data.median())

    def summary(self) -> Table:
        """A row for each look or, for an array of true values, for each of those."""
        return tables.of_looks(self) if self.success.ndim == 1 else tables.of_cases(self)


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Result):
    """A design, with its outcomes when the effect is real and when there is none."""

    design: Design
    effect: Outcomes
    null: Outcomes
    target: float | None  # the power that was asked for
    tried_from: int | None  # the least size tried, if there were too many to try all that might reach the target

    @property
    def n_per_arm(self) -> int | float:
        """The size at the last look: the treatment's, if the arms differ."""
        return _plain(self.design.looks.flat[-1])

    @property
    def n_total(self) -> int | float:
        return _plain(self.design.looks[-1].sum())

    @property
    def prob(self) -> Real:
        """The level that the posterior probability must pass."""
        return self.design.prob

    @property
    def power(self) -> float:
        return self.effect.prob_success

    @property
    def false_wins(self) -> float:
        """The probability of success at some look when there is no effect."""
        return self.null.prob_success

    def power_curve(self, points: int = 41) -> tuple[Array, Array]:
        """True values, from short of no effect to well past the planned one, and the probability of success."""
        null, planned = (outcomes.truths.treatment.mean() for outcomes in (self.null, self.effect))
        low, high = np.clip(null + (planned - null) * np.array([-0.25, 1.75]), *self.design.model.range)
        values = np.linspace(low, high, points)
        return values, self.design.prob_success(values, self.effect.control)

    def summary(self) -> Table:
        return tables.of_plan(self)


@dataclass(frozen=True, repr=False, eq=False)
class WidthPlan(Result):
    """The least size of one arm at which the interval is narrow enough, on average over `truth`."""

    model: Model[Any]
    n_per_arm: int
    width: float  # the expected width at that size
    level: float
    truth: Distribution

    @property
    def n_total(self) -> int:
        return self.n_per_arm

    def summary(self) -> Table:
        return tables.of_width(self)


def _plain(size: float) -> int | float:
    return int(size) if size % 1 == 0 else float(size)
