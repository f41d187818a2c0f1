"""How a study ends: the probability of success and of futility at each look, summed over all its data.

Throughout, x is the control's data and y the treatment's. For each x, a cut is the least y past a boundary.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from exactbayes.analysis.design.arms import Arm
from exactbayes.analysis.design.axes import CELLS, Axis
from exactbayes.analysis.design.looks import can_carry, carry
from exactbayes.analysis.design.rule import TIE, Crossing, Rule
from exactbayes.analysis.design.truths import Truths, typical
from exactbayes.analysis.origin import can_move, moved
from exactbayes.errors import AccuracyError, UsageError
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.parallel import small_products

MOST_POINTS = 3e6  # of an arm's data, over all the looks
MOST_PARTS = 2_000  # points to a step, where a steep boundary needs more of them


@dataclass(frozen=True)
class Study:
    rule: Rule
    sizes: Array  # the control's and the treatment's, with a column for each look
    prob: Array  # for each look
    futility: Array | None = None

    @quiet
    def endings(self, truths: Truths) -> Array:
        """The probabilities by (success or futility, case, look)."""
        if (halves := self._halves(truths)) is not None:
            parts = np.concatenate([self.endings(truths.take(half)) for half in halves], axis=1)
            return parts[:, np.argsort(np.concatenate(halves))]
        study, truths = self._centred(truths)
        x_axis, y_axis = study._axes(truths.ends(), self._smoothing)
        with small_products():
            if len(self.prob) == 1:
                found = np.zeros((2, truths.cases, 1))
                found[0] = study._lone_success(truths, x_axis, y_axis)
            else:
                _require(can_carry(x_axis, y_axis) and y_axis.point_count.max() <= MOST_POINTS)
                x_axis, cuts = study._cuts(x_axis, y_axis)
                found = carry(study.rule, self.sizes, truths, x_axis, y_axis, cuts)
        return found.clip(0.0, 1.0)

    @quiet
    def resized_success(self, sizes: Array, truths: Truths) -> Array:
        """The probability of success with one look and equal arms, at each of many sizes."""
        many = Study(self.rule, np.array([sizes, sizes]), np.full(len(sizes), self.prob[-1]))
        with small_products():
            return many._lone_success(truths, *many._axes(truths.ends(), many.sizes))

    def boundary(self, x: Array, look: Array, futile: bool = False) -> Array:
        """The treatment's data nearest the middle that stop the study, given the control's: NaN if none do."""
        arm, cuts = self.rule.treatment, self._crossing(x, look, futile).cuts()
        lower, upper = arm.possible(self.sizes[1, look])
        if self.rule.stops_above(futile):
            return np.where(cuts < math.inf, cuts, math.nan)
        return np.where(cuts > lower, np.minimum(cuts - arm.is_whole, upper), math.nan)

    def _crossing(self, x: Array, look: Array, futile: bool = False) -> Crossing:
        tie = TIE * self.rule.treatment.is_whole
        level = self.futility - tie if futile and self.futility is not None else self.prob + tie
        return Crossing(self.rule, x, self.sizes[:, look], level[look])

    @property
    def _smoothing(self) -> Array:
        """The rows added before a look and after it both blur its data: together, like this many."""
        rates = 1 / np.diff(self.sizes, prepend=0.0, append=math.inf)
        return 1 / (rates[:, :-1] + rates[:, 1:])

    def _axes(self, ends: Array, smoothing: Array) -> list[Axis]:
        return [arm.axis(*rest) for arm, *rest in zip(self.rule.arms, ends, self.sizes, smoothing, strict=True)]

    def _centred(self, truths: Truths) -> tuple[Study, Truths]:
        """The same study of means, with each arm measured from its true value."""
        if self.rule.treatment.is_whole or not all(map(can_move, (*truths, *(arm.prior for arm in self.rule.arms)))):
            return self, truths
        shifts = [-typical(truth) for truth in truths]
        control, treatment = map(Arm.moved, self.rule.arms, shifts)
        rule = Rule(control, treatment, math.fsum([self.rule.margin, shifts[1], -shifts[0]]), self.rule.sign)
        return replace(self, rule=rule), Truths(*map(moved, truths, shifts))

    def _halves(self, truths: Truths) -> list[Array] | None:
        """The cases in two groups, if they are too many or too far apart to share their axes."""
        if truths.cases == 1:
            return None
        axes = self._axes(truths.ends(), self._smoothing)
        alone = self._axes(truths.take(np.array([truths.cases // 2])).ends(), self._smoothing)
        growth = [both.node_count[-1] / max(one.node_count[-1], 100) for both, one in zip(axes, alone, strict=True)]
        if len(self.prob) == 1:
            extra_work, cells_each = growth[0], axes[0].point_count[-1]
        else:
            extra_work, cells_each = growth[0] * growth[1], max(axis.node_count.max() for axis in axes)
        if extra_work <= 3 and truths.cases * cells_each <= CELLS:
            return None
        widest = max((side for side in (0, 1) if truths[side].batch_shape), key=lambda side: growth[side])
        return np.array_split(np.argsort(truths[widest].mean()[:, 0]), 2)

    def _cuts(self, x_axis: Axis, y_axis: Axis) -> tuple[Axis, Array]:
        """The success cuts, then any for futility, at each point of the control's axis, which they may refine."""
        while True:
            _require(x_axis.point_count.sum() <= MOST_POINTS)
            x, look = x_axis.points()
            kinds = [False] if self.futility is None else [False, True]
            cuts = np.array([self._crossing(x, look, futile).cuts_along(x_axis.starts) for futile in kinds])
            if self.rule.control.is_whole:
                return x_axis, cuts
            climbs = np.abs(np.diff(cuts.clip(y_axis.low[look], y_axis.high[look]))) / y_axis.step[look[1:]]
            if (steepest := climbs[:, np.diff(look) == 0].max()) <= 1:
                return x_axis, cuts
            x_axis = replace(x_axis, parts=x_axis.parts * math.ceil(1.5 * steepest))
            if x_axis.parts[0] > MOST_PARTS:
                raise AccuracyError(
                    "the boundary is too steep to integrate along: the treatment's data all but cease to matter."
                    " Use priors that are continuous and less narrow"
                )

    def _lone_success(self, truths: Truths, x_axis: Axis, y_axis: Axis) -> Array:
        """The probability of success at each look, were it the only one."""
        x_axis, cuts = self._cuts(x_axis, y_axis)
        x, look = x_axis.points()
        control, treatment = self.rule.arms
        masses = control.masses(truths.control, self.sizes[0, look], x, (x_axis.step / x_axis.parts)[look])
        if treatment.is_whole and y_axis.point_count.sum() <= min(MOST_POINTS, 8 * len(x)):
            y, own = y_axis.points()
            y_masses = treatment.masses(truths.treatment, self.sizes[1, own], y, 1.0)
            below, above = _summed_tails(y_masses, y_axis, cuts[0], look)
            won = above if self.rule.sign > 0 else below
        else:
            data, short = treatment.predictive(truths.treatment, self.sizes[1, look]), cuts[0] - treatment.is_whole
            won = data.sf(short) if self.rule.sign > 0 else data.cdf(short)
        return np.add.reduceat(masses * won, x_axis.starts[:-1], axis=-1)


def _summed_tails(masses: Array, counts: Axis, cuts: Array, look: Array) -> tuple[Array, Array]:
    """The mass below each cut, and the rest. With many cuts, a running sum is far quicker than their tail areas."""
    sums = np.insert(np.cumsum(masses, axis=-1), 0, 0.0, axis=-1)
    first, stop = counts.starts[look], counts.starts[look + 1]
    at_cut = sums[..., np.clip(first + cuts - counts.low[look], first, stop).astype(np.intp)]
    return at_cut - sums[..., first], sums[..., stop] - at_cut


def _require(is_within_limits: bool) -> None:
    if not is_within_limits:
        raise UsageError(
            "this design is too large to work out exactly. Use fewer looks or more even ones, or, if a true value"
            " is a distribution, a narrower one"
        )
