"""The predictive distribution as a table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.batch import spelled
from exactbayes.inference.summary import crossed, distribution_fields, explained
from exactbayes.output import Field, Table
from exactbayes.statistics import Groups

if TYPE_CHECKING:
    from exactbayes.inference.posterior import Posterior


def forecast(
    post: Posterior, conditions: Mapping[str, Any], level: float, above: float | None, below: float | None, hdi: bool
) -> Table:
    fields = distribution_fields(post.predictive(**conditions), level, above, below, hdi)
    width = np.size(fields[0].values) // max(len(post), 1)
    sizes = Field("n", np.repeat(np.broadcast_to(post.n, len(post)), width), "count")
    asked = {name: x for name, x in (("above", above), ("below", below)) if x is not None}
    known = post.model.checked_conditions(conditions)
    table = explained(post, [sizes, *fields], _rows(post, width), level=level, conditions=known, **asked)
    given = "".join(f", {name} {spelled(value)}" for name, value in known.items())
    return replace(table, heading=[*table.heading, ("Predicts", f"new data{given}")])


def _rows(post: Posterior, width: int) -> Groups | None:
    """A row for each group and, where a prediction is of several numbers, for each of those."""
    if width <= 1:
        return post.data.groups
    observed = post.model.inputs[0]
    labels = getattr(post.model, observed.levels) if observed.levels else post.model.components
    labels = labels if len(labels or ()) == width else range(1, width + 1)
    return crossed(post.data.groups, observed.name, labels)
