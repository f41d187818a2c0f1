"""The route for values that repeat: the engine counts the distinct rows, and those become weighted rows."""

from __future__ import annotations

import math
from collections.abc import Sequence

import narwhals as nw
import numpy as np

from exactbayes.numerics.elementwise import Array
from exactbayes.sources.arrays import ARRAYS
from exactbayes.sources.engines.fetch import Frame, fetch
from exactbayes.sources.engines.selection import SAMPLE, Selection
from exactbayes.sources.request import Reduction, Request
from exactbayes.statistics import OUTCOME
from exactbayes.statistics.inputs import WEIGHTS
from exactbayes.statistics.labels import MISSING

MOST_CELLS = 1 << 20
NARROW = (nw.Int8, nw.UInt8, nw.Int16, nw.UInt16)
REPEATS = 3  # how often a sample's rows must occur, on average, for a tally to pay


def tally(selection: Selection) -> Reduction | None:
    """None where the rows repeat too little, so that memory would grow with them."""
    keys, frame = selection.keys(), selection.frame.lazy()
    is_bounded = all(x.support is OUTCOME or selection.is_worded(x) for x in selection.varying)  # a few a group
    is_discrete = all(wanted.support.whole or selection.is_worded(wanted) for wanted in selection.varying)
    # A sample is slow to take from a text file, and without a tally words need a scan of their own.
    always_pays = is_bounded and (selection.table.is_text or any(map(selection.is_worded, selection.varying)))
    if not keys or not (always_pays or (is_discrete and repetition(frame, keys) >= REPEATS)):
        return None
    capped = {} if is_bounded else _caps(selection)
    cuts = {key: nw.when(nw.col(key) > cap).then(cap).otherwise(nw.col(key)) for key, cap in capped.items()}
    counted = (frame.with_columns(**cuts) if cuts else frame).group_by(keys).agg(nw.len())
    cells = fetch(sorted_by_labels(counted if is_bounded else counted.head(MOST_CELLS), selection, keys))
    is_cut = any((cells[key] == cap).any() for key, cap in capped.items())
    if is_cut or (len(cells["len"]) == MOST_CELLS and not is_bounded):
        return None
    with selection.naming_faults():
        return _weighted(selection.for_arrays(cells), cells["len"].astype(np.float64))


def _caps(selection: Selection) -> dict[str, int]:
    """Larger counts share a cell, which ends the tally: rows may stop repeating after the sample."""
    counts = [x for x in selection.varying if x.support is not OUTCOME and not selection.is_worded(x)]
    columns = [column for wanted in counts for column in selection.columns(wanted)]
    keys = {x.parsed or x.key for x in columns if x.parsed or (x.dtype.is_numeric() and x.dtype not in NARROW)}
    return dict.fromkeys(keys - set(selection.by_keys), round(MOST_CELLS ** (1 / max(len(keys), 1))))


def repetition(frame: Frame, keys: list[str]) -> float:
    """How often each of the first rows occurs among them, on average."""
    counted = frame.select(keys).head(SAMPLE).group_by(keys).agg(nw.len())
    sample = fetch(counted.select(cells=nw.len(), rows=nw.col("len").sum()))
    return float(sample["rows"][0]) / float(sample["cells"][0]) if sample["cells"][0] else math.inf


def sorted_by_labels(cells: Frame, selection: Selection, then: Sequence[str] = ()) -> Frame:
    """Engines sort text far faster than Python, and labels that arrive in order need no hashing.

    Cells that will be added up are sorted by their other keys too, so that they round the same way every time.
    """
    texts = {c.key: selection.raw(c).fill_null("") for c in selection.by if c.is_text}
    order = [*texts, *(key for key in then if key not in texts)]
    cells = cells.with_columns(**texts) if texts else cells
    return cells.sort(order) if order else cells


def _weighted(request: Request, frequencies: Array) -> Reduction:
    weights = frequencies * request.given.get(WEIGHTS.name, 1.0)
    inputs = (*(wanted for wanted in request.inputs if wanted.name != WEIGHTS.name), WEIGHTS)
    request = request._replace(inputs=inputs, given={**request.given, WEIGHTS.name: weights})
    reduction = ARRAYS.reduce(request)
    kept = ARRAYS.rows(request).times if reduction.skipped else np.arange(len(frequencies))
    for labels in (request.by or {}).values():
        kept = kept[labels.codes[kept] != MISSING]
    used = int(frequencies[kept].sum())
    return reduction._replace(used=used, skipped=int(frequencies.sum()) - used)
