"""How a study ends: the probability of success and of futility at each look, summed over all its data.

Given the data at a look, the chance that the study is still running does not depend on the true values. It is
carried from look to look once, and then weighed by the distribution of the data under each truth.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from exactbayes.analysis.design.arms import Arm
from exactbayes.analysis.design.axes import Axis
from exactbayes.analysis.design.rule import TIE, Crossing, Rule
from exactbayes.analysis.origin import can_move, moved
from exactbayes.distributions import Distribution
from exactbayes.distributions.mixture import Atom
from exactbayes.errors import AccuracyError, UsageError
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.parallel import small_products

TRUTH_TAIL = 1e-13  # of a distribution of true values, left out on each side
MOST_POINTS = 3e6  # of the control's data, over all the looks
MOST_PARTS = 2_000  # points to a step, where a steep boundary needs more of them
MOST_NODES = 30_000  # of one arm at one look
MOST_PAIRS = 8e6  # of both arms' nodes at one look, at 8 bytes each
MOST_PRODUCTS = 6e11  # multiplications in all: some twenty seconds
BLOCK = 256  # nodes carried together, so that only a band of the bridge is formed
CELLS = 1 << 19  # numbers held at once in a table by point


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
        ends, found = truths.ends(), np.zeros((2, truths.cases, len(self.prob)))
        axes = study._axes(ends, self._smoothing)
        with small_products():
            if len(self.prob) == 1:
                found[0] = study._lone_success(truths, *axes)
            else:
                study._carry(found, truths, ends.mean(axis=1), *axes)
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
        lower, upper = arm.data(0.5, self.sizes[1, look]).support
        if (self.rule.sign > 0) != futile:
            return np.where(cuts < math.inf, cuts, math.nan)
        return np.where(cuts > lower, np.minimum(cuts - arm.is_whole, upper), math.nan)

    def _crossing(self, x: Array, look: Array, futile: bool = False) -> Crossing:
        tie = TIE * self.rule.treatment.is_whole
        level = self.futility - tie if futile and self.futility is not None else self.prob + tie
        return Crossing(self.rule, x, self.sizes[:, look], level[look])

    @property
    def _arms(self) -> tuple[Arm, Arm]:
        return self.rule.control, self.rule.treatment

    @property
    def _smoothing(self) -> Array:
        """The rows added before a look and after it both blur its data: together, like this many."""
        rates = 1 / np.diff(self.sizes, prepend=0.0, append=math.inf)
        return 1 / (rates[:, :-1] + rates[:, 1:])

    def _axes(self, ends: Array, smoothing: Array) -> list[Axis]:
        return [arm.axis(*rest) for arm, *rest in zip(self._arms, ends, self.sizes, smoothing, strict=True)]

    def _centred(self, truths: Truths) -> tuple[Study, Truths]:
        """The same study of means, with each arm measured from its true value."""
        if self.rule.treatment.is_whole or not all(map(can_move, (*truths, *(arm.prior for arm in self._arms)))):
            return self, truths
        shifts = [-float(np.median(truth.median())) for truth in truths]
        control, treatment = map(Arm.moved, self._arms, shifts)
        rule = Rule(control, treatment, math.fsum([self.rule.margin, shifts[1], -shifts[0]]), self.rule.sign)
        return replace(self, rule=rule), Truths(*map(moved, truths, shifts))

    def _halves(self, truths: Truths) -> list[Array] | None:
        """The cases in two groups, if they are too many or too far apart to share their axes."""
        if truths.cases == 1:
            return None
        axes = self._axes(truths.ends(), self._smoothing)
        one = self._axes(truths.take(np.array([truths.cases // 2])).ends(), self._smoothing)
        growth = [both.node_count[-1] / max(lone.node_count[-1], 100) for both, lone in zip(axes, one, strict=True)]
        is_spread = growth[0] * (growth[1] if len(self.prob) > 1 else 1) > 3
        held = axes[0].point_count[-1] if len(self.prob) == 1 else max(axis.node_count.max() for axis in axes)
        if not is_spread and truths.cases * held <= CELLS:
            return None
        varied = [(size, truth) for size, truth in zip(growth, truths, strict=True) if truth.batch_shape]
        return np.array_split(np.argsort(max(varied, key=lambda pair: pair[0])[1].mean()[:, 0]), 2)

    def _cuts(self, across: Axis, along: Axis) -> tuple[Axis, Array]:
        """The success cuts, then any for futility, at each point of the control's axis, which they may refine."""
        while True:
            _require(across.point_count.sum() <= MOST_POINTS)
            x, look = across.points()
            rules = [False] if self.futility is None else [False, True]
            cuts = np.array([self._crossing(x, look, futile).cuts_along(across.starts) for futile in rules])
            if self.rule.control.is_whole:
                return across, cuts
            climbs = np.abs(np.diff(cuts.clip(along.low[look], along.high[look]))) / along.step[look[1:]]
            if (steepest := climbs[:, np.diff(look) == 0].max()) <= 1:
                return across, cuts
            across = replace(across, parts=across.parts * math.ceil(1.5 * steepest))
            if across.parts[0] > MOST_PARTS:
                raise AccuracyError(
                    "the boundary is too steep to integrate along: the treatment's data all but cease to matter."
                    " Use priors that are continuous and less narrow"
                )

    def _lone_success(self, truths: Truths, across: Axis, along: Axis) -> Array:
        """The probability of success at each look, were it the only one."""
        across, cuts = self._cuts(across, along)
        x, look = across.points()
        control, treatment = self._arms
        masses = control.masses(truths.control, self.sizes[0, look], x, (across.step / across.parts)[look])
        if treatment.is_whole and along.point_count.sum() <= min(MOST_POINTS, 8 * len(x)):
            y, own = along.points()
            tails = _summed_tails(treatment.masses(truths.treatment, self.sizes[1, own], y, 1.0), along, cuts[0], look)
            won = tails[self.rule.sign > 0]
        else:
            data, short = treatment.predictive(truths.treatment, self.sizes[1, look]), cuts[0] - treatment.is_whole
            won = data.sf(short) if self.rule.sign > 0 else data.cdf(short)
        return np.add.reduceat(masses * won, across.starts[:-1], axis=-1)

    def _carry(self, found: Array, truths: Truths, typical: Array, across: Axis, along: Axis) -> None:
        rows, columns = across.node_count, along.node_count
        products = rows * columns * (across.point_count + rows + columns) + 3e5 * (rows + columns)
        _require(max(*rows, *columns) <= MOST_NODES and max(rows * columns) <= MOST_PAIRS)
        _require(products.sum() <= MOST_PRODUCTS and along.point_count.max() <= MOST_POINTS)
        across, cuts = self._cuts(across, along)
        running, last = np.ones((1, 1)), None
        for look, look_cuts in enumerate(np.split(cuts, across.starts[1:-1], axis=1)):
            axes, masses = (across[look], along[look]), []
            for side, (arm, axis) in enumerate(zip(self._arms, axes, strict=True)):
                masses.append(arm.masses(truths[side], self.sizes[side, look], axis.nodes, axis.step))
                if last is not None:
                    sizes = self.sizes[side, look - 1 : look + 1]
                    running = _carried(running, arm, last[side], axis, sizes, typical[side])
            going: Real = 1.0
            for ending, ending_cuts in enumerate(look_cuts):
                above = _above(*axes, ending_cuts)
                stops = above if (self.rule.sign > 0) != ending else 1 - above
                found[ending, :, look] = ((masses[0] @ (running * stops)) * masses[1]).sum(axis=-1)
                going = going - stops
            running, last = running * going, axes


def _summed_tails(masses: Array, counts: Axis, cuts: Array, look: Array) -> tuple[Array, Array]:
    """The mass below each cut, and the rest. With many cuts, a running sum is far quicker than their tail areas."""
    sums = np.insert(np.cumsum(masses, axis=-1), 0, 0.0, axis=-1)
    first, stop = counts.starts[look], counts.starts[look + 1]
    at_cut = sums[..., np.clip(first + cuts - counts.low[look], first, stop).astype(np.intp)]
    return at_cut - sums[..., first], sums[..., stop] - at_cut


def _carried(running: Array, arm: Arm, before: Axis, after: Axis, sizes: Array, value: float) -> Array:
    """Move the arm whose nodes are the rows on to the next look, where they become the columns."""
    moved = np.zeros((running.shape[1], len(after.nodes)))
    for start in range(0, len(after.nodes), BLOCK):
        nodes = after.nodes[start : start + BLOCK]
        low, high = arm.origin(nodes, sizes)
        band = slice(before.nodes.searchsorted(low), before.nodes.searchsorted(high, "right"))
        if band.start < band.stop:
            bridge = arm.bridge(before.nodes[band], nodes, sizes, before.step, value)
            moved[:, start : start + BLOCK] = running[band].T @ bridge
    return moved


def _above(across: Axis, along: Axis, cuts: Array) -> Array:
    """The share of the mass of each pair of nodes that lies at or above the cuts."""
    shares, block = across.shares(), CELLS // max(len(across.nodes), len(along.nodes))
    parts = (slice(start, start + block) for start in range(0, len(cuts), block))
    return sum(np.ascontiguousarray(shares[part]).T @ along.beyond(cuts[part]) for part in parts)  # type: ignore[return-value]


def _require(is_within_limits: bool) -> None:
    if not is_within_limits:
        raise UsageError(
            "this design is too large to work out exactly. Use fewer looks or more even ones, or, if a true value"
            " is a distribution, a narrower one"
        )
