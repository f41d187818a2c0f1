"""A prior as a number of observations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Real

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


def prior_worth(model: Model[Any], method: str) -> Real:
    if method not in ("elir", "moment"):
        raise UsageError(f"method is {method!r}, but it must be 'elir' or 'moment'")
    if not isinstance(model.prior, model.family):
        raise UsageError(f"the worth of {model.prior!r} is not defined")
    return model.conjugate_worth(model.prior)
