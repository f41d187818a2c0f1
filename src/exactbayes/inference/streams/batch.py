"""The arguments of `observe`, read and checked before the stream is touched."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactbayes.errors import DataError
from exactbayes.inference import reading
from exactbayes.inference.streams.clock import Clock
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.sources import Reduction
from exactbayes.statistics import Coded, Groups, Stats
from exactbayes.statistics.labels import MISSING

if TYPE_CHECKING:
    from exactbayes.inference.model import Model

SCALARS = (int, float, str, np.generic)


class Batch(NamedTuple):
    model: Model[Any]  # with what it has learned from the data's layout
    data: Reduction  # of each arm or, where rows fade apart, of each row
    arms: Groups | None = None  # None where the rows name none
    codes: Array | None = None  # each row's place among the arms, where rows fade apart
    times: Real = None
    reading: Mapping[str, Any] = reading.NO_COLUMNS

    @property
    def rows(self) -> int:
        return (self.data.used or 0) + self.data.skipped

    @quiet
    def weighted(self, weights: Real) -> list[Stats]:
        """The statistics of each arm, with each row at its weight."""
        stats = self.data.stats if type(weights) is float and weights == 1.0 else self.data.stats.scaled(weights)
        if self.codes is None and self.arms is None:
            return [stats]
        size = 1 if self.arms is None else len(self.arms)
        if self.codes is not None:
            stats = Stats.combine([stats], Coded(np.where(self.codes == MISSING, size, self.codes), size + 1))
        return [stats[at] for at in range(size)]


def is_one_row(data: Any, inputs: Mapping[str, Any]) -> bool:
    return all(x is None or isinstance(x, SCALARS) for x in (data, *inputs.values()))


def read(
    model: Model[Any], data: Any, inputs: dict[str, Any], by: Any, time: Any, clock: Clock | None, again: bool
) -> Batch:
    """With a table, `by` and `time` name columns."""
    is_table = reading.table_source(model, data, inputs) is not None
    if clock is None or (not is_table and by is None and np.ndim(time) == 0 and is_one_row(data, inputs)):
        keywords = inputs | {"time": time} if is_table else inputs
        model, reduction, stated = reading.read(model, data, keywords, by, False, again)
        return Batch(model, reduction, reduction.groups, None, clock and clock.read(time), stated)
    names = [] if by is None else by if isinstance(by, (list, tuple)) else [by]
    labelled = [*names, time] if is_table and time is not None else by
    model, rows, _ = reading.read(model, data, inputs, labelled, True, again)
    assert rows.groups is not None
    names, columns = list(rows.groups.names), list(rows.groups.columns)
    if labelled is not by:
        _, time = names.pop(), columns.pop()
    times = clock.read(time, inputs.get("day_first"))
    if np.shape(times) not in ((), (len(rows.groups),)):
        raise DataError(f"there are {len(rows.groups):,} rows, but time has the shape {np.shape(times)}")
    stated = {name: x for name, x in (inputs | {"by": by}).items() if is_table and x is not None}
    if by is None:
        return Batch(model, rows, None, np.zeros(len(rows.groups), dtype=np.intp), times, stated)
    arms, codes = Groups.of(names, columns)
    unlabelled = int(np.count_nonzero(model.size(rows.stats)[codes == MISSING]))
    rows = rows._replace(used=(rows.used or 0) - unlabelled, skipped=rows.skipped + unlabelled)
    return Batch(model, rows, arms, codes, times, stated)
