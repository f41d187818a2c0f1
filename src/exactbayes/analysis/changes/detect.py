"""Find the changes in a whole series."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.analysis.changes.forward import MAX_STARTS, Rules, log_odds
from exactbayes.analysis.changes.many import any_changes
from exactbayes.analysis.changes.result import Changepoints
from exactbayes.analysis.changes.series import read_series, with_proper_prior
from exactbayes.analysis.changes.single import one_change
from exactbayes.errors import DataError, UsageError
from exactbayes.inference import Model

SHORTEST = 250  # default segment: with a shorter one, noise too often passes for a change
AFFORDABLE = 10_000_000  # segments to weigh: a short series may keep more starts, and one of 3,000 rows keeps all


def changepoints(
    model: Model[Any],
    data: Any = None,
    *,
    expected_length: float | None = None,
    max_changes: int | None = None,
    max_starts: int | None = None,
    **inputs: Any,
) -> Changepoints:
    """Where the parameter of a series changes. The data are given as to `model.update`; `time=` orders the rows.

    Each segment draws its parameter afresh from the model's prior. An improper prior gives way to a weak one
    scaled from the series. Before the data, a segment starts at each row with probability 1 / `expected_length`,
    which defaults to the length of the series, or to 250 if that is more.

    `max_changes=1` gives the exact posterior of a single change, and its Bayes factor against none.
    `max_starts` caps the possible starts of the current segment that are followed, and so the time a row.

    >>> import exactbayes as xb
    >>> found = xb.changepoints(xb.PoissonModel(), [2, 1, 3, 2, 2, 11, 9, 12, 10])
    >>> found.locations.tolist(), found.segments.mean().round(1).tolist()
    ([5], [2.1, 10.5])
    """
    if max_changes not in (None, 1):
        raise UsageError(f"max_changes is {max_changes!r}, but it must be 1; for any number of changes, leave it out")
    series = read_series(model, data, inputs)
    if (length := series.length) < 2:
        raise DataError(f"a change needs a series of two or more values, but this one has {length}")
    proper = with_proper_prior(series.model, series.stats, length)
    if max_changes == 1:
        odds = 0.0 if expected_length is None else log_odds(expected_length) + math.log(length - 1)
        prob, log_factor = one_change(proper, series.stats, length)
        changes = np.array([prob.argmax()] if log_factor + odds > 0 else [], dtype=np.intp)
        return Changepoints(series, proper, changes, prob, expected_length, log_bayes_factor=log_factor)
    expected_length = max(length, SHORTEST) if expected_length is None else expected_length
    max_starts = max(MAX_STARTS, AFFORDABLE // length) if max_starts is None else max_starts
    changes, prob, pruned = any_changes(Rules.of(proper, expected_length, max_starts), series.stats, length)
    return Changepoints(series, proper, changes, prob, expected_length, pruned=pruned)
