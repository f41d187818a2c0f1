"""Rows reduced to one for each unit, such as a visitor, inside the engine."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import narwhals as nw

from exactbayes.errors import DataError, UsageError
from exactbayes.sources.engines.fetch import fetch
from exactbayes.sources.engines.selection import Selection, all_of, is_complete
from exactbayes.sources.engines.table import Column, distinct
from exactbayes.sources.request import Options
from exactbayes.statistics import OUTCOME, Input
from exactbayes.statistics.inputs import WEIGHTS

UNIT = "unit"
SUMMARIES = ("mean", "sd", "se", WEIGHTS.name)  # inputs whose sum over a unit's rows means nothing


def by_unit(selection: Selection) -> tuple[Selection, int, str]:
    """A table of units in place of the rows, how many rows were skipped, and a note of what was done."""
    request, table = selection.request, selection.table
    unit = table.columns[request.options.unit]
    _refuse_what_cannot_add(selection)
    identity = unit.text() if unit.is_text else unit.number() if unit.dtype.is_float() else nw.col(unit.key)
    identity = nw.when(identity != "").then(identity) if unit.is_text else identity
    labels = {column.key: _one_spelling(selection, column) for column in selection.by}
    is_known = all_of(~column.is_null() for column in [identity, *labels.values()])
    values = {name: columns[0] for name, columns in selection.values.items()}
    bounds = [wanted.at_most for wanted in request.inputs]  # a constant number of trials adds up too
    values |= {name: nw.lit(value) for name, value in selection.constants.items() if name in bounds}
    used = is_known & is_complete(selection.values)
    rows = selection.frame.select(
        identity.alias(UNIT),
        **labels,
        **{name: nw.when(used).then(value) for name, value in values.items()},
        known=nw.when(is_known).then(1.0),
        used=nw.when(used).then(1.0),
        bad=nw.when(selection.is_bad(selection.values)).then(1.0),
    )
    inputs = [wanted for wanted in request.inputs if wanted.name in values]
    totals = [nw.len(), *(nw.col(mark).count() for mark in ("known", "used", "bad")), *map(_total, inputs)]
    units = rows.group_by(UNIT, *labels).agg(totals)

    found = _census(units)
    if found["bad"]:
        selection.raise_first_fault()
    if found["shared"]:
        groups = " and ".join(repr(column.name) for column in selection.by)
        raise DataError(
            f"{found['shared']:,} of the units in column {unit.name!r} are in more than one group of {groups}; "
            "each must be in one, so remove those units or leave out unit (--unit)"
        )
    units = units.with_columns(**{name: nw.when(nw.col("used") > 0).then(nw.col(name)) for name in values})
    columns = {column.name: column for column in selection.by}
    given = selection.constants | {name: f"{name} of a unit" for name in values}
    columns |= {f"{name} of a unit": Column(name, name, nw.Float64()) for name in values}
    of_units = request._replace(given=given, by=[column.name for column in selection.by], options=Options())
    note = f"{found['used']:,} rows were first reduced to one for each value of {unit.name!r}."
    return Selection(replace(table, frame=units, columns=columns), of_units), found["len"] - found["used"], note


def _refuse_what_cannot_add(selection: Selection) -> None:
    for wanted in selection.request.inputs:
        is_censoring = wanted.support is OUTCOME and wanted is not selection.request.inputs[0]
        if wanted.many or wanted.categorical or is_censoring or wanted.name in SUMMARIES:
            raise UsageError(f"unit (--unit) adds up each unit's rows, but {wanted.name} cannot be added up")


def _total(wanted: Input) -> nw.Expr:
    return nw.col(wanted.name).max() if wanted.support is OUTCOME else nw.col(wanted.name).sum()


def _one_spelling(selection: Selection, column: Column) -> nw.Expr:
    """Labels spelled one way and null where blank, so that a unit under two spellings is in one group."""
    if not column.is_text:
        return column.number() if column.dtype.is_float() else nw.col(column.key)
    text = nw.when(column.text() != "").then(column.text())
    spellings, alike = distinct(selection.frame, text), defaultdict(list)
    for spelling, code in zip(spellings, selection.table.labels(column, spellings).codes, strict=True):
        alike[code].append(spelling)
    return nw.coalesce(
        *(nw.when(text.is_in(same)).then(nw.lit(min(same))) for same in alike.values() if same[1:]), text
    )


def _census(units: nw.LazyFrame) -> dict[str, int]:  # type: ignore[type-arg]
    """How many rows there are, used and bad, and how many units are in several groups."""
    marks = ("len", "used", "bad")
    placed = units.with_columns(groups=nw.when(nw.col("known") > 0).then(1.0))
    each = placed.group_by(UNIT).agg(nw.col(*marks).sum(), nw.col("groups").count())
    each = each.with_columns(shared=nw.when(nw.col("groups") > 1).then(1.0))
    found = fetch(each.select(nw.col(*marks).sum(), nw.col("shared").count()))
    return {key: int(total[0]) for key, total in found.items()}
