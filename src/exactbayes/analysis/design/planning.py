"""From a target to the design that meets it."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from exactbayes.analysis.design import checks
from exactbayes.analysis.design.arms import Arm, arm_of
from exactbayes.analysis.design.design import Design
from exactbayes.analysis.design.results import Plan, WidthPlan
from exactbayes.analysis.design.sizing import Sizing
from exactbayes.analysis.design.width import plan_width
from exactbayes.distributions.arguments import checked, finite
from exactbayes.errors import UsageError
from exactbayes.inference import Model
from exactbayes.inference.model import single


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
    level: float | None = None,
) -> Plan | WidthPlan:
    """How much data a study needs, and how often it would win by chance.

    For two equal arms that both follow `model`, give `baseline`, the control's true value. For one arm, give
    `threshold`. The effect to be found is a relative `lift` over that, or an absolute `difference`; a negative one
    means that lower is better, unless there is a `margin` or `best` says otherwise. The rule is a `Design`'s.

    The plan has the least size that succeeds with the probability `power` (0.8) over `looks` equal looks. Given `n`,
    or `looks` as a list of sizes, it has that size and reports its power. Given `false_wins` in place of `prob`
    (0.95), it has the least level that holds false wins to that rate.

    Or give `width`, for the least size of one arm at which the `level` (0.95) interval is that narrow on average. The
    average is over the prior, or over `baseline` if that is given.

    >>> from exactbayes import BinomialModel
    >>> plan(BinomialModel(), threshold=0.3, difference=0.15, prob=0.95, power=0.8).n_per_arm
    60
    """
    if width is not None:
        others = threshold, lift, difference, prob, power, false_wins, n, futility, best
        if any(x is not None for x in others) or np.ndim(looks) or looks != 1 or margin:
            raise UsageError("a width plans one arm's interval, and takes only a level and a baseline with it")
        return plan_width(model, width, 0.95 if level is None else level, baseline)
    if level is not None:
        raise UsageError("level goes with a width; the level that the posterior probability must pass is called prob")
    if prob is not None and false_wins is not None:
        raise UsageError("give prob or a rate of false wins, not both: that rate sets prob")
    arm = arm_of(model)
    reference, value = _true_values(arm, baseline, threshold, lift, difference)
    best = best or ("min" if value < reference and not margin else "max")
    against, control = ({"threshold": threshold}, None) if baseline is None else ({"control": model}, reference)
    make = partial(Design, model, margin=margin, futility=futility, best=best, **against)
    if false_wins is not None:
        false_wins = single(checks.level, "false_wins", false_wins)
    sizing = Sizing(make, value, control, 0.95 if prob is None else prob, false_wins)
    if not np.ndim(looks) and n is None:
        return sizing.least(single(checks.level, "power", 0.8 if power is None else power), _count(looks))
    if power is not None or (np.ndim(looks) and n is not None):
        raise UsageError("power, n and a list of looks each set the size; give only one of them")
    return sizing.plan(sizing.design(looks if n is None else _equal_looks(arm, n, _count(looks))))


def _true_values(arm: Arm, baseline: Any, threshold: Any, lift: Any, difference: Any) -> tuple[float, float]:
    """The baseline or the threshold, and the value to be told apart from it."""
    if (baseline is None) == (threshold is None):
        raise UsageError("give either a baseline, for two arms, or a threshold, for one; or a width, for an interval")
    if (lift is None) == (difference is None):
        raise UsageError("give the effect to be found: either a lift, which is relative, or a difference")
    name, given = ("threshold", threshold) if baseline is None else ("baseline", baseline)
    parameter = partial(checks.parameter, arm=arm)
    reference = single(parameter, name, given)
    if lift is not None and not reference:
        raise UsageError(f"a lift is relative, and the {name} is 0; give a difference in its place")
    change = finite("difference", difference) if lift is None else abs(reference) * finite("lift", lift)
    return reference, single(parameter, f"the {name} with the effect", reference + change)


def _count(looks: Any) -> int:
    rule = f"a whole number from 1 to {checks.MOST_LOOKS:,}, or a list of sizes"
    return int(checked("looks", looks, rule, lambda k: 1 <= k <= checks.MOST_LOOKS and k % 1 == 0))


def _equal_looks(arm: Arm, n: float, looks: int) -> Any:
    n = single(partial(checks.size, arm=arm), "n", n)
    if arm.sizes.whole and n < looks:
        raise UsageError(f"n is {n:g}, which is too few for {looks} looks")
    sizes = n * np.arange(1, looks + 1) / looks
    return np.ceil(sizes) if arm.sizes.whole else sizes
