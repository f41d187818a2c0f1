"""A series as the statistics of each of its rows, and a model that can weigh its segments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from exactbayes.analysis.changes.segments import taken
from exactbayes.distributions import Mixture
from exactbayes.distributions.mixture import Atom
from exactbayes.errors import DataError, ImproperError, UsageError
from exactbayes.inference import Model
from exactbayes.inference.reading import NO_COLUMNS, prepare
from exactbayes.numerics import elementwise
from exactbayes.numerics.elementwise import Array, every, quiet
from exactbayes.sources import ARRAYS, Rows
from exactbayes.sources.times import chronological, read_times
from exactbayes.sources.values import as_array
from exactbayes.statistics import APART, Coded, Stats, Whole
from exactbayes.statistics.stats import one_per_member

RUN = 4  # neighbouring rows, which seldom hold a change; a vector takes one more for each component


class Series(NamedTuple):
    model: Model[Any]  # with whatever it has learned from the data's layout
    rows: Rows
    stats: Stats  # of each usable row
    reading: Mapping[str, Any] = NO_COLUMNS  # the keywords that a table was read with

    @property
    def length(self) -> int:
        return len(self.rows.places)


@quiet
def read_series(model: Model[Any], data: Any, keywords: Mapping[str, Any]) -> Series:
    require_suitable(model)
    keywords = dict(keywords)
    times = keywords.pop("time") if np.ndim(keywords.get("time", 0)) else None
    model, source, request = prepare(model, data, keywords)
    rows = source.rows(request) if times is None else _in_time(source.rows(request), times)
    columns = dict(rows.columns)
    weights = columns.pop("weights", 1.0)
    terms = model.terms(elementwise, **columns)
    stats = Stats({name: term.reduce(weights, APART) for name, term in terms.items()})
    return Series(model, rows, stats, NO_COLUMNS if source is ARRAYS else keywords)


def _in_time(rows: Rows, given: Any) -> Rows:
    """The rows in the order of times that were given as values, not as a column."""
    times = read_times(as_array(given), None)
    if times.shape != rows.timeline.shape:
        raise DataError(f"time has {times.size:,} values, but the series has {len(rows.timeline):,} rows")
    order = chronological(times)
    places = np.flatnonzero(np.isin(order, rows.places))
    picks = np.searchsorted(rows.places, order[places])
    columns = {name: taken(column, picks) for name, column in rows.columns.items()}
    return Rows(columns, times[order], places, rows.skipped + len(rows.places) - len(places), rows.notes)


def require_suitable(model: Model[Any]) -> None:
    if not isinstance(model, Model):
        raise UsageError(
            f"the first argument must be a model, such as NormalModel(), but it is a {type(model).__name__}"
        )
    if not model.has_independent_rows:
        raise UsageError(f"changepoints need independent rows, but the {model.name} model ties each to those before")
    if not _is_closed(model, model.prior):
        remedy = f"a prior of the {model.family.__name__} family" if model.has_closed_evidence else "another model"
        raise UsageError(f"changepoints need a closed-form evidence, which {model!r} does not have; use {remedy}")
    if model.prior.batch_shape:
        raise UsageError(f"changepoints take one prior for every segment, not an array such as {model.prior!r}")


def _is_closed(model: Model[Any], prior: Any) -> bool:
    if isinstance(prior, Mixture):
        return all(_is_closed(model, part) for part in prior.components)
    return isinstance(prior, Atom) or (model.has_closed_evidence and isinstance(prior, model.family))


def gathered(stats: Stats, segments: Array) -> Stats:
    """The statistics of each segment, given the segment of each row."""
    return Stats.combine([one_per_member(stats, len(segments))], Coded(segments, int(segments[-1]) + 1))


@quiet
def with_proper_prior(model: Model[Any], stats: Stats, length: int) -> Model[Any]:
    """The model itself or, where its prior is improper, one with a weak prior scaled from these rows."""
    if every(model.prior.proper):
        model.estimate(model.prior)  # which refuses a prior that says nothing before a segment's rows are known
        return model
    whole = Stats.combine([one_per_member(stats, length)], Whole(length))
    prior = model.weak_prior(whole, gathered(stats, np.arange(length) // (RUN + len(model.components))))
    if not every(prior.proper):
        raise ImproperError(
            f"changepoints need a proper prior, and none can be scaled from this series for the {model.name} model:"
            " its inputs are too large, constant or collinear. Mend those, or give a prior with prior= (--prior)"
        )
    return model.replace(prior=prior)
