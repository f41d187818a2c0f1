"""The route for any values: the engine computes each term's sums, and counts bad rows in the same query."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np

from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.sources.engines.fetch import ONE, Frame, fetch, held
from exactbayes.sources.engines.selection import SAMPLE, Selection, all_of, is_complete
from exactbayes.sources.engines.sums.forms import form
from exactbayes.sources.engines.sums.query import USED, WEIGHT, Cells, Expressions, Query, Total
from exactbayes.sources.engines.tally import sorted_by_labels
from exactbayes.sources.request import Reduction
from exactbayes.statistics import Coded, Groups, Stats, Whole
from exactbayes.statistics.inputs import WEIGHTS
from exactbayes.statistics.labels import MISSING

BAD = "bad"


@quiet
def aggregate(selection: Selection, lesson: Any = None) -> Reduction:
    rows, inputs = _checked_rows(selection)
    weights = inputs.pop(WEIGHTS.name, None)
    query = Query(weighted=weights is not None, lesson=lesson)
    rows = rows if weights is None else rows.with_columns(query.column(weights).alias(WEIGHT))
    finishes = {name: form(term, query) for name, term in selection.request.terms(Expressions(), **inputs).items()}

    def finished(found: Mapping[str, Array]) -> tuple[Stats, Cells]:
        cells = Cells(found)
        return Stats({name: finish(cells) for name, finish in finishes.items()}), cells

    found = _totals(rows, selection, query, _constant_pivots(rows.head(SAMPLE), query))
    if found[BAD].any():
        selection.raise_first_fault()
    stats, cells = finished(found)
    if not cells.sound.all():
        stats, cells = finished(_mended(cells, rows, selection, query))
    return aggregate(selection, cells.retry()) if cells.retry else _merged(stats, cells, selection)


def _checked_rows(selection: Selection) -> tuple[Frame, dict[str, Any]]:
    """The labels, the marks BAD and USED, and the inputs, which are null wherever a row is not used."""
    read = {f"{name}_{at}": v for name, columns in selection.values.items() for at, v in enumerate(columns)}
    values = {name: [nw.col(f"{name}_{at}") for at in range(len(own))] for name, own in selection.values.items()}
    is_bad = selection.is_bad(values)
    marks = {BAD: nw.when(is_bad).then(1.0), USED: nw.when(is_complete(values) & ~is_bad).then(ONE)}
    frame = selection.frame.lazy()
    rows = (frame.select(*selection.by_keys, **read) if read else frame).with_columns(**marks)
    inputs: dict[str, Any] = dict(selection.constants)
    for wanted in selection.varying:
        columns = tuple(value * nw.col(USED) for value in values[wanted.name])
        inputs[wanted.name] = columns if wanted.many else columns[0]
    return rows, inputs


def _totals(rows: Frame, selection: Selection, query: Query, pivots: dict[str, float] | None) -> dict[str, Array]:
    """Run the query about these pivots or, with none, about each group's own."""
    keys = selection.by_keys
    totals = [nw.len(), nw.col(USED).count(), nw.col(BAD).count(), *query.aggregates]
    totals += [nw.col(WEIGHT).sum()] * query.weighted
    if pivots is None:
        rows = rows.join(held(_pivots(rows, keys, query)), on=keys, how="left")
        totals += [nw.col(key).max() for key in query.pivots]
    constants = {key: nw.lit(value, nw.Float64) for key, value in (pivots or {}).items()}
    for columns in filter(None, (constants, query.parts, query.columns)):
        rows = rows.with_columns(**columns)
    found = fetch(sorted_by_labels(_grouped(rows, keys, totals), selection))
    return found | {key: np.full(len(found[USED]), value) for key, value in (pivots or {}).items()}


def _mended(cells: Cells, rows: Frame, selection: Selection, query: Query) -> dict[str, Array]:
    """The totals, with those that lost digits taken again. Among many small groups, a few always do."""
    keys, lost = selection.by_keys, np.flatnonzero(~cells.sound)
    if not keys:
        return _totals(rows, selection, query, _constant_pivots(rows, query))
    labels = [cells.found[key][lost].tolist() for key in keys]
    is_few = cells[Total("len")][lost].sum() <= SAMPLE
    if not is_few or not all(type(label) in (int, str) and label != "" for column in labels for label in column):
        return _totals(rows, selection, query, None)
    theirs = all_of(selection.raw(x).is_in(list(set(labels[keys.index(x.key)]))) for x in selection.by)
    again = _totals(held(rows.filter(theirs)), selection, query, None)
    places = {cell: at for at, cell in enumerate(zip(*(again[key].tolist() for key in keys), strict=True))}
    wanted = [places[cell] for cell in zip(*labels, strict=True)]
    found = {key: values if key in keys else values.astype(np.float64) for key, values in cells.found.items()}
    for key in found.keys() - keys:
        found[key][lost] = again[key][wanted]
    return found


def _constant_pivots(rows: Frame, query: Query) -> dict[str, float]:
    found = fetch(_pivots(rows, [], query)) if query.pivots else {}
    return {key: float(value[0]) for key, value in found.items()}


def _pivots(rows: Frame, keys: list[str], query: Query) -> Frame:
    parts = {f"{key}_{at}": part for key, pair in query.pivots.items() for at, part in enumerate(pair)}
    totals = _grouped(rows.with_columns(**parts), keys, [nw.col(key).sum() for key in parts])
    ratios = {key: (nw.col(f"{key}_0"), nw.col(f"{key}_1")) for key in query.pivots}
    return totals.select(*keys, **{k: nw.when(b > 0).then(t / b).otherwise(0.0) for k, (t, b) in ratios.items()})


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
    elif not np.array_equal(codes, np.arange(len(codes))):  # one cell a group: only their order changes
        order = np.empty_like(kept)
        order[codes[kept]] = kept
        stats = stats[order]
    used = int(cells.rows[kept].sum())
    return Reduction(stats, groups, used, rows - used)
