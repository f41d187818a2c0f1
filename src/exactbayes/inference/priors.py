"""Check a prior against the model that is to use it, and make one robust."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions import Beta, Distribution, Law, Mixture, StudentT, Truncated, as_law
from exactbayes.distributions.arguments import fraction
from exactbayes.distributions.batch import spelled
from exactbayes.errors import UsageError
from exactbayes.numerics.points import HALF_LINE, LINE, UNIT, Range

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


def accepted(model: Model[Any], prior: Any) -> Law:
    """The prior as the model will use it. A tail that spills past the parameter's range is cut off."""
    law = model.conjugate_form(as_law(prior))
    if isinstance(law, model.family):
        return law
    if isinstance(law, Mixture):
        return law.mapped(lambda component: accepted(model, component))
    if model.is_joint or not isinstance(law, Distribution) or law.is_whole:
        kinds = f"a {model.family.__name__} or a mixture of them" if model.is_joint else "a distribution of one number"
        raise UsageError(f"the prior of {_subject(model)} is {kinds}, not {law!r}")
    return confined(law, model.range, _subject(model))


def confined(law: Distribution, within: Range, subject: str) -> Distribution:
    lower, upper = within
    if np.all(law.support.lower >= lower) and np.all(law.support.upper <= upper):
        return law
    if law._atoms() or (np.all(law.proper) and np.any(law.prob(above=lower, below=upper) < 0.499)):
        raise UsageError(
            f"{subject} lies from {spelled(lower)} to {spelled(upper)}, but most of the prior {law!r} lies"
            " outside that. Use one that lies within it, or Truncated(...) if you mean only the part inside"
        )
    return Truncated(law, lower, upper)


def robust(prior: Any, weight: float = 0.2, vague: Any = None) -> Mixture:
    """The prior with a vague component added, which takes over if the data contradict the rest.

    `weight` is the chance that the prior is wrong. Unless it is given, the vague part is uniform for a prior within
    0 to 1, and otherwise ten times as wide as the prior, with heavy tails. `model.robust()` knows the range for sure.

    >>> robust(Beta(10, 2))
    Mixture([Beta(a=10, b=2), Beta(a=1, b=1)], weights=[0.8, 0.2])
    """
    law, weight = as_law(prior), fraction("weight", weight)
    return Mixture([law, vague_part(law) if vague is None else as_law(vague)], [1 - weight, weight])


def vague_part(law: Law, within: Range | None = None) -> Law:
    """A proper distribution that covers `law` and far more of the range: by default, the least that holds it."""
    if not np.all(law.proper):
        raise UsageError(f"{law!r} is improper, so the data already overrule it; give a prior to make robust")
    if isinstance(law, Mixture) and not isinstance(law.components[0], Distribution):
        return vague_part(law.components[0])
    if not isinstance(law, Distribution):
        return law.vaguer()
    lowest, highest = np.min(law.support.lower), np.max(law.support.upper)
    within = within or next(x for x in (UNIT, HALF_LINE, LINE) if x.lower <= lowest and highest <= x.upper)
    if within == UNIT:
        return Beta(1, 1)
    centre, (low, high) = law.median(), law.interval(0.68)
    scale = np.maximum(5 * (high - low), centre - within.lower if within.has_lower else 0.0)
    if not np.all(scale > 0):
        raise UsageError(f"{law!r} has no width to go by; give the vague part with vague=")
    if not law.batch_shape:  # it is printed, and no more digits matter
        digits = 1 - math.floor(math.log10(scale))
        centre, scale = round(centre, digits + 1), round(float(scale), digits)
    return StudentT(3, centre, scale) if within == LINE else Truncated(StudentT(3, centre, scale), *within)


def _subject(model: Model[Any]) -> str:
    return f"the {model.name} model's {' and '.join(model.parameters)}"
