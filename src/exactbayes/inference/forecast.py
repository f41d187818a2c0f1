"""The predictive distribution as a table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.batch import spelled
from exactbayes.errors import UsageError
from exactbayes.inference.summary import crossed, distribution_fields, explained
from exactbayes.output import Field, Table
from exactbayes.statistics import Groups

if TYPE_CHECKING:
    from exactbayes.inference.posterior import Posterior


def forecast(
    post: Posterior, conditions: Mapping[str, Any], level: float, above: float | None, below: float | None, hdi: bool
) -> Table:
    dist = post.predictive(**conditions)
    if post.data.groups is not None and dist.batch_shape != (len(post),):
        raise UsageError("a table with a row for each group takes one set of conditions; predictive() takes more")
    fields = distribution_fields(dist, level, above, below, hdi)
    width = np.size(fields[0].values) // max(len(post), 1)
    sizes = Field("n", np.repeat(np.broadcast_to(post.n, len(post)), width), "count")
    asked: dict[str, Any] = {name: x for name, x in (("above", above), ("below", below)) if x is not None}
    defaults = {x.name: x.default for x in post.model.conditions if x.default is not None}
    known = defaults | {name: value for name, value in conditions.items() if value is not None}
    table = explained(post, [sizes, *fields], _rows(post, dist, width), level=level, conditions=known, **asked)
    given = "".join(f", {name} {spelled(value)}" for name, value in known.items())
    return replace(table, heading=[*table.heading, ("Predicts", f"new data{given}")])


def _rows(post: Posterior, dist: Any, width: int) -> Groups | None:
    """A row for each group and, where a prediction is of several numbers, for each of those."""
    if width <= 1:
        return post.data.groups
    if post.data.groups is None and dist.batch_shape:
        return crossed(None, "row", range(1, width + 1))
    observed = post.model.inputs[0]
    labels = getattr(post.model, observed.levels) if observed.levels else post.model.components
    labels = labels if len(labels or ()) == width else range(1, width + 1)
    return crossed(post.data.groups, observed.name, labels)
