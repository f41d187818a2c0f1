"""From a target to the design that meets it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactbayes.analysis.design import checks, tables
from exactbayes.analysis.design.arms import Arm, arm_of
from exactbayes.analysis.design.design import Design
from exactbayes.analysis.design.results import Plan, WidthPlan
from exactbayes.analysis.design.searches import first_reaching, probit
from exactbayes.analysis.design.width import plan_width
from exactbayes.distributions.batch import checked, finite, fraction
from exactbayes.errors import UsageError
from exactbayes.inference import Model
from exactbayes.numerics.elementwise import Array

LARGEST = 1e9  # size that a search for power goes up to, in rows or in the events that they hold
MOST_TRIED = 100  # looks, in all the smaller designs that are tried in case one has the power after all
MOST_TRIED_CHEAPLY = 100_000  # with one arm, one look and a conjugate prior


def plan(
    model: Model[Any],
    *,
    baseline: Any = None,
    threshold: float | None = None,
    lift: float | None = None,
    difference: float | None = None,
    prob: float | None = None,
    power: float | None = None,
    false_wins: float | None = None,
    looks: Any = 1,
    n: float | None = None,
    margin: float = 0.0,
    futility: float | None = None,
    best: str | None = None,
    width: float | None = None,
    level: float = 0.95,
) -> Plan | WidthPlan:
    """How much data a study needs, and how often it would win by chance.

    For two equal arms that both follow `model`, give `baseline`, the control's true value. For one arm, give
    `threshold`. The effect to be found is a relative `lift` over that, or an absolute `difference`; a negative one
    means that lower is better, unless there is a `margin` or `best` says otherwise. The rule is a `Design`'s.

    The plan has the least size that succeeds with the probability `power` (0.8) over `looks` equal looks. Given `n`,
    or `looks` as a list of sizes, it has that size and reports its power. Given `false_wins` in place of `prob`
    (0.95), it has the least level that holds false wins to that rate.

    Or give `width`, for the least size of one arm at which the `level` interval is that narrow on average. The
    average is over the prior, or over `baseline` if that is given.

    >>> from exactbayes import BinomialModel
    >>> plan(BinomialModel(), threshold=0.3, difference=0.15, prob=0.95, power=0.8).n_per_arm
    60
    """
    if width is not None:
        others = threshold, lift, difference, prob, power, false_wins, n, futility, best
        if any(x is not None for x in others) or np.ndim(looks) or looks != 1 or margin:
            raise UsageError("width= plans one arm's interval, and takes only level= and baseline= with it")
        return plan_width(model, width, level, baseline)
    if prob is not None and false_wins is not None:
        raise UsageError("give prob= or false_wins=, not both: the rate of false wins sets the level")
    arm = arm_of(model)
    reference, value = _true_values(arm, baseline, threshold, lift, difference)
    rule: dict[str, Any] = {"threshold": threshold} if baseline is None else {"control": model}
    best = best or ("min" if value < reference and not margin else "max")
    rule |= {"margin": margin, "futility": futility, "best": best}
    control = None if baseline is None else reference
    if false_wins is not None:
        false_wins = checks.single("false_wins", fraction("false_wins", false_wins))
    family = _Family(model, arm, rule, value, control, 0.95 if prob is None else prob, false_wins)
    if np.ndim(looks) or n is not None:
        if power is not None or (np.ndim(looks) and n is not None):
            raise UsageError("power=, n= and a list of looks each set the size; give only one of them")
        return family.plan(family.design(looks if n is None else _equal_looks(arm, n, _count(looks))))
    return family.least(checks.single("power", fraction("power", 0.8 if power is None else power)), _count(looks))


@dataclass
class _Family:
    """The designs that differ only in their looks, and the true values at which they are judged."""

    model: Model[Any]
    arm: Arm
    rule: dict[str, Any]
    value: float
    control: float | None
    prob: Any
    false_wins: float | None

    def design(self, looks: Any) -> Design:
        design = Design(self.model, looks=looks, prob=self.prob, **self.rule)
        if self.false_wins is not None:
            design = design.calibrated(self.false_wins, self.control)
            self.prob = design.prob  # the next search starts here
        return design

    def plan(self, design: Design, target: float | None = None, tried_from: int | None = None) -> Plan:
        effect, null = (design.outcomes(x, self.control) for x in (self.value, design.null(self.control)))
        return Plan(design, effect, null, target, tried_from)

    def least(self, target: float, looks: int) -> Plan:
        """Sizes are counted in steps of one row a look."""
        smallest = Design(self.model, looks=np.arange(1, looks + 1), prob=self.prob, **self.rule)
        effect, spread = self._effect(smallest)
        level = float(np.mean(self.prob)) if self.false_wins is None else 1 - self.false_wins
        errors = max(probit(level) + probit(target), 0.5)  # that the effect must span
        most = min(LARGEST / min(spread**2, 1.0) if self.arm.is_whole else math.inf, checks.LARGEST) // looks

        def excess(step: float) -> float:
            return probit(self._power(step, looks)) - probit(target)

        def aim(step: float, excess: float) -> float:
            return step / max(1 + excess / errors, 0.3) ** 2

        guess = min(errors * spread / effect, checks.LARGEST) ** 2 / looks
        if guess > most or (step := first_reaching(excess, guess, 1, most, aim)) > most:
            raise UsageError(
                f"a power of {target:g} needs more than {most * looks:,.0f} an arm, the most that can be"
                " planned. Plan for a larger effect, less power or a weaker prior"
            )
        # Moving a boundary by one count changes the power as much as this many steps do.
        tooth = 2 * math.sqrt(step / looks) / errors / spread
        doubtful = min(math.ceil(2 * tooth) + 2, step - 1) if self.arm.is_whole else 0
        tried, powers = self._smaller(smallest, step, doubtful)
        design = self.design(tried[powers >= target].min(initial=step) * np.arange(1, looks + 1))
        tried_from = None if len(tried) == doubtful else int(tried.min(initial=step - 1)) * looks
        return self.plan(design, target, tried_from)

    def _power(self, step: float, looks: int) -> float:
        return self.design(step * np.arange(1, looks + 1)).prob_success(self.value, self.control)

    def _smaller(self, like: Design, step: float, wanted: float) -> tuple[Array, Array]:
        """As many of the sizes below `step` as can be afforded, and the power of each."""
        looks, is_calibrated = len(like.looks), self.false_wins is not None
        if looks > 1 or is_calibrated or not wanted:
            steps = step - 1 - np.arange(min(wanted, MOST_TRIED // like.arms // looks // (1 + is_calibrated)))
            return steps, np.array([self._power(smaller, looks) for smaller in steps])
        is_cheap = like.arms == 1 and isinstance(self.arm.prior, self.model.family)
        steps = step - 1 - np.arange(min(wanted, MOST_TRIED_CHEAPLY if is_cheap else MOST_TRIED))
        return steps, like._study.resized_success(steps, like._truths(self.value, self.control)[0])

    def _effect(self, design: Design) -> tuple[float, float]:
        """How far the truth is on the winning side, and the standard error of that from one row an arm."""
        null = design.null(self.control)
        if not (effect := checks.sign(design.best) * (self.value - null)) > 0:
            raise UsageError(
                f"no size gives that power: success means {tables.claim(design)}, and with the effect given that"
                " is false. Plan for an effect on the winning side"
            )
        spreads = self.arm.data(np.array([self.value, self.control or 0.0][: design.arms]), 1.0).std()
        return effect, float(np.hypot.reduce(spreads)) or math.sqrt(effect)


def _true_values(arm: Arm, baseline: Any, threshold: Any, lift: Any, difference: Any) -> tuple[float, float]:
    """The baseline or the threshold, and the value to be told apart from it."""
    if (baseline is None) == (threshold is None):
        raise UsageError("give either baseline=, for two arms, or threshold=, for one; or width=, for an interval")
    if (lift is None) == (difference is None):
        raise UsageError("give the effect to be found: either lift=, which is relative, or difference=")
    name, given = ("threshold", threshold) if baseline is None else ("baseline", baseline)
    reference = checks.single(name, checks.parameter(name, given, arm))
    if lift is not None and not reference:
        raise UsageError(f"a lift is relative, and the {name} is 0; give difference= in its place")
    change = finite("difference", difference) if lift is None else abs(reference) * finite("lift", lift)
    value = checks.parameter(f"the {name} with the effect", reference + change, arm)
    return reference, checks.single("the effect", value)


def _count(looks: Any) -> int:
    rule = f"a whole number from 1 to {checks.MOST_LOOKS:,}, or a list of sizes"
    return int(checked("looks", looks, rule, lambda k: 1 <= k <= checks.MOST_LOOKS and k % 1 == 0))


def _equal_looks(arm: Arm, n: float, looks: int) -> Any:
    n = checks.single("n", checks.size("n", n, arm))
    if arm.sizes.whole and n < looks:
        raise UsageError(f"n is {n:g}, which is too few for {looks} looks")
    sizes = n * np.arange(1, looks + 1) / looks
    return np.ceil(sizes) if arm.sizes.whole else sizes
