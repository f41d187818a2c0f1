"""The route for any values: the engine computes each term's sums, and counts bad rows in the same query."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import numpy as np

from exactbayes.numerics.elementwise import quiet
from exactbayes.sources.engines.fetch import ONE, Frame, fetch, held
from exactbayes.sources.engines.forms import form
from exactbayes.sources.engines.query import USED, WEIGHT, Cells, Expressions, Query, Total
from exactbayes.sources.engines.selection import SAMPLE, Selection
from exactbayes.sources.engines.tally import repeats, sorted_by_labels
from exactbayes.sources.request import Reduction
from exactbayes.statistics import Coded, Groups, Stats, Whole
from exactbayes.statistics.inputs import WEIGHTS
from exactbayes.statistics.labels import MISSING

BAD = "bad"


@quiet
def aggregate(selection: Selection, lesson: Any = None) -> Reduction:
    keys = list(dict.fromkeys(column.key for column in selection.by))
    rows, inputs = _checked_rows(selection, keys)
    weights = inputs.pop(WEIGHTS.name, None)
    query = Query(weighted=weights is not None, lesson=lesson)
    rows = rows.with_columns(query.column(1.0 if weights is None else weights).alias(WEIGHT))
    finishes = {name: form(term, query) for name, term in selection.request.terms(Expressions(), **inputs).items()}
    totals = [nw.len(), nw.col(USED).count(), nw.col(BAD).count(), *query.aggregates]
    totals += [nw.col(WEIGHT).sum()] * query.weighted
    for pivoted in _with_pivots(rows, keys, query):
        pivoted = pivoted.with_columns(**query.parts) if query.parts else pivoted
        found = _grouped(pivoted.with_columns(**query.columns) if query.columns else pivoted, keys, totals)
        cells = Cells(fetch(sorted_by_labels(found, selection)))
        if cells[Total(BAD)].any():
            selection.raise_first_fault()
        stats = Stats({name: finish(cells) for name, finish in finishes.items()})
        if cells.accurate:
            break
    return aggregate(selection, cells.retry()) if cells.retry else _merged(stats, cells, selection)


def _checked_rows(selection: Selection, keys: list[str]) -> tuple[Frame, dict[str, Any]]:
    """The labels, the marks BAD and USED, and the inputs, which are null wherever a row is not used."""
    values = {f"{name}_{at}": v for name, columns in selection.values.items() for at, v in enumerate(columns)}
    rows = selection.frame.lazy().with_columns(nw.when(selection.is_bad()).then(1.0).alias(BAD))
    used = nw.when(selection.is_complete() & nw.col(BAD).is_null()).then(ONE)
    rows = rows.select(*keys, BAD, used.alias(USED), **values)
    inputs: dict[str, Any] = dict(selection.constants)
    for wanted in selection.varying:
        places = range(len(selection.values[wanted.name]))
        columns = tuple(nw.col(f"{wanted.name}_{at}") * nw.col(USED) for at in places)
        inputs[wanted.name] = columns if wanted.many else columns[0]
    return rows, inputs


def _with_pivots(rows: Frame, keys: list[str], query: Query) -> Iterator[Frame]:
    """The rows with the pivots of a sample and then, should those lose digits, with each group's own."""
    if not query.pivots:
        yield rows
        return
    if not keys or repeats(rows, keys):  # among many small groups, some always need their own
        yield _with_constants(rows, _pivots(rows.head(SAMPLE), [], query))
    own = _pivots(rows, keys, query)
    yield rows.join(held(own), on=keys, how="left") if keys else _with_constants(rows, own)


def _pivots(rows: Frame, keys: list[str], query: Query) -> Frame:
    parts = {f"{key}_{at}": part for key, pair in query.pivots.items() for at, part in enumerate(pair)}
    totals = _grouped(rows.with_columns(**parts), keys, [nw.col(key).sum() for key in parts])
    ratios = {key: (nw.col(f"{key}_0"), nw.col(f"{key}_1")) for key in query.pivots}
    return totals.select(*keys, **{k: nw.when(b > 0).then(t / b).otherwise(0.0) for k, (t, b) in ratios.items()})


def _with_constants(rows: Frame, one_row: Frame) -> Frame:
    return rows.with_columns(**{key: nw.lit(float(value[0]), nw.Float64) for key, value in fetch(one_row).items()})


def _grouped(rows: Frame, keys: list[str], totals: list[nw.Expr]) -> Frame:
    return rows.group_by(keys).agg(totals) if keys else rows.select(totals)


def _merged(stats: Stats, cells: Cells, selection: Selection) -> Reduction:
    """Gather the cells whose labels are one label once tidied, and leave out those with none."""
    rows = int(cells[Total("len")].sum())
    if not selection.by:
        used = int(cells.rows.sum())
        return Reduction(Stats.combine([stats], Whole(1)), None, used, rows - used)
    labels = [selection.table.labels(column, cells.found[column.key]) for column in selection.by]
    groups, codes = Groups.of([column.name for column in selection.by], labels)
    kept = np.flatnonzero(codes != MISSING)
    if len(kept) > len(groups):
        stats = Stats.combine([stats[kept]], Coded(codes[kept], len(groups)))
    else:  # one cell a group: only their order changes
        order = np.empty_like(kept)
        order[codes[kept]] = kept
        stats = stats[order]
    used = int(cells.rows[kept].sum())
    return Reduction(stats, groups, used, rows - used)
