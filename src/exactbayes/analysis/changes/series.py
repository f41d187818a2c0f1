"""A series as the statistics of each of its rows, and a model that can weigh its segments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions import Mixture
from exactbayes.distributions.mixture import Atom
from exactbayes.errors import ImproperError, UsageError
from exactbayes.inference import Model
from exactbayes.inference.reading import NO_COLUMNS, prepare
from exactbayes.numerics import elementwise
from exactbayes.numerics.elementwise import Array, every, quiet
from exactbayes.sources import ARRAYS, Rows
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
    require_closed_form(model)
    model, source, request = prepare(model, data, keywords)
    rows = source.rows(request)
    columns = dict(rows.columns)
    weights = columns.pop("weights", 1.0)
    terms = model.terms(elementwise, **columns)
    if any(term.needs_order for term in terms.values()):
        raise UsageError(f"changepoints need independent rows, but the {model.name} model ties each to the one before")
    stats = Stats({name: term.reduce(weights, APART) for name, term in terms.items()})
    return Series(model, rows, stats, NO_COLUMNS if source is ARRAYS else keywords)


def require_closed_form(model: Model[Any]) -> None:
    if not isinstance(model, Model):
        raise UsageError(
            f"the first argument must be a model, such as NormalModel(), but it is a {type(model).__name__}"
        )
    if not _is_closed(model, model.prior):
        raise UsageError(
            f"changepoints need a closed-form evidence, which {model!r} does not have;"
            f" use a {model.family.__name__} prior or a mixture of them"
        )
    if model.prior.batch_shape:
        raise UsageError(f"changepoints take one prior for every segment, not an array such as {model.prior!r}")


def _is_closed(model: Model[Any], prior: Any) -> bool:
    if isinstance(prior, Mixture):
        return all(_is_closed(model, part) for part in prior.components)
    return isinstance(prior, (model.family, Atom))


def gathered(stats: Stats, segments: Array) -> Stats:
    """The statistics of each segment, given the segment of each row."""
    return Stats.combine([one_per_member(stats, len(segments))], Coded(segments, int(segments[-1]) + 1))


@quiet
def with_proper_prior(model: Model[Any], stats: Stats, length: int) -> Model[Any]:
    """The model itself or, where its prior is improper, one with a weak prior scaled from these rows."""
    if every(model.prior.proper):
        return model
    whole = Stats.combine([one_per_member(stats, length)], Whole(length))
    prior = model.weak_prior(whole, gathered(stats, np.arange(length) // (RUN + len(model.components))))
    if not every(prior.proper):
        raise ImproperError(
            f"changepoints need a proper prior, and none can be scaled from this series for the {model.name} model;"
            f" give a {model.family.__name__} with prior= (--prior)"
        )
    return model.replace(prior=prior)
