"""The arguments of a design, as it will use them."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.analysis.design.arms import Arm
from exactbayes.analysis.design.rule import Rule
from exactbayes.distributions import Distribution
from exactbayes.distributions.arguments import checked
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.mixture import Atom
from exactbayes.errors import UsageError
from exactbayes.inference import priors
from exactbayes.numerics.elementwise import Array, Real

MOST_LOOKS = 1_000
LARGEST = 1e12  # size of an arm
SUREST = 1e-9  # how near a level may be to 0 or to 1: posterior probabilities are good to 1e-12


def parameter(name: str, value: Any, arm: Arm) -> Real:
    lower, upper = arm.model.range
    rule = f"a finite number from {spelled(lower)} to {spelled(upper)}" if arm.is_whole else "a finite number"
    return checked(name, value, rule, lambda x: (x >= lower) & (x <= upper) & np.isfinite(x))


def truth(name: str, value: Any, arm: Arm) -> Distribution:
    """A true value: a distribution or a posterior, or else numbers, which become an Atom."""
    if not (hasattr(value, "logpdf") or hasattr(value, "dist")):
        return Atom.unchecked(value=parameter(name, value, arm))
    dist: Any = priors.accepted(arm.model, value)
    if dist.batch_shape:
        raise UsageError(f"{name} may be an array of numbers or one distribution, but not an array of those")
    dist._require_proper()
    return dist


def size(name: str, value: Any, arm: Arm) -> Real:
    rule = f"{'a whole' if arm.sizes.whole else 'a'} number above 0 and at most {LARGEST:.0e}"
    return checked(name, value, rule, lambda n: (n > 0) & (n <= LARGEST) & arm.sizes.allows(n))


def sizes(looks: Any, arm: Arm, arms: int) -> Array:
    """The control's sizes and the treatment's, with a column for each look."""
    form = "a list of the size so far at each look, such as [20, 40, 60]"
    if arms == 2:
        form += ", or of (control, treatment) pairs"
    given = checked("looks", looks, form, lambda n: True)
    is_list = np.ndim(given) == 1 or (arms == 2 and np.shape(given)[1:] == (2,))
    if not is_list or not len(given):
        raise UsageError(f"looks is {spelled(given)}, but it must be {form}")
    if len(given) > MOST_LOOKS:
        raise UsageError(f"there are {len(given):,} looks, but a design may have at most {MOST_LOOKS:,}")
    both = np.broadcast_to(size("the size at a look", given, arm).T, (2, len(given)))
    least, most = np.sort(np.diff(both), axis=0)
    if (stalls := (most <= 0) | (least < 0 if arm.is_whole else least <= 0)).any():  # one arm of counts may wait
        at = stalls.argmax()
        raise UsageError(
            f"looks are the sizes so far, so they must rise, but {spelled(given[at + 1])} follows {spelled(given[at])}"
        )
    return both


def level(name: str, value: Any) -> Real:
    rule = f"above 0 and below 1 by at least {SUREST:.0e}, such as 0.8 or 0.05"
    return checked(name, value, rule, lambda p: (p >= SUREST) & (p <= 1 - SUREST))


def levels(name: str, value: Any, looks: int) -> Array:
    """A probability for each look."""
    given = level(name, value)
    if np.shape(given) not in ((), (looks,)):
        raise UsageError(f"{name} has {np.size(given)} values; give one, or one for each of the {looks} looks")
    return np.broadcast_to(given, looks)


def require_open(rule: Rule, question: str) -> None:
    """Refuse a question that the priors' ranges settle before any data."""
    control, treatment = rule.control.prior.support, rule.treatment.prior.support
    least, most = treatment.lower - control.upper, treatment.upper - control.lower
    if (most <= rule.margin) if rule.sign > 0 else (least >= rule.margin):
        raise UsageError(f"the prior rules out {question}, so no data could make the study succeed")
