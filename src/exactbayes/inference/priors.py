"""Check a prior against the model that is to use it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions import Distribution, Law, Mixture, Truncated, as_law
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.spelling import parse
from exactbayes.errors import UsageError

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


def accepted(model: Model[Any], prior: Any) -> Law:
    """The prior as the model will use it. A tail that spills past the parameter's range is cut off."""
    law = model.conjugate_form(parse(prior) if isinstance(prior, str) else as_law(prior))
    if isinstance(law, model.family):
        return law
    if isinstance(law, Mixture):
        return law.mapped(lambda component: accepted(model, component))
    if model.is_joint or not isinstance(law, Distribution) or law.is_whole:
        others = "a mixture of them" if model.is_joint else "any distribution of one number"
        raise UsageError(
            f"the prior of {_subject(model)} is a {model.family.__name__} or {others}, not {law!r}"
        )
    lower, upper = model.range
    if np.all(law.support.lower >= lower) and np.all(law.support.upper <= upper):
        return law
    if law._atoms() or (np.all(law.proper) and np.any(law.prob(above=lower, below=upper) < 0.499)):
        raise UsageError(
            f"{_subject(model)} lies from {spelled(lower)} to {spelled(upper)}, but most of the prior {law!r} lies"
            f" outside that. Use a {model.family.__name__}, or Truncated(...) if you mean only the part inside"
        )
    return Truncated(law, lower, upper)


def _subject(model: Model[Any]) -> str:
    return f"the {model.name} model's {' and '.join(model.parameters)}"
