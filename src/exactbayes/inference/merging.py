"""Merge what was kept of several batches. Batch, iterative and distributed updating are all this one step."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from exactbayes.errors import DataError
from exactbayes.sources import Reduction
from exactbayes.sources.origins import united
from exactbayes.statistics import Coded, Groups, Stats


def merged(parts: Sequence[Reduction]) -> Reduction:
    filled = [part for part in parts if part.used != 0 or part.skipped or (part.groups is not None and len(part.groups))]
    stats, groups = _combined(filled or parts[:1])
    counts = [part.used for part in parts if part.used is not None]
    return Reduction(
        stats,
        groups,
        used=sum(counts) if len(counts) == len(parts) else None,
        skipped=sum(part.skipped for part in parts),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        origins=united([part.origins for part in parts]),
    )


def _combined(parts: Sequence[Reduction]) -> tuple[Stats, Groups | None]:
    if len(parts) == 1:
        return parts[0].stats, parts[0].groups
    if len({_arrangement(part.groups) for part in parts}) > 1:
        ways = " and some ".join(dict.fromkeys(_described(part.groups) for part in parts))
        raise DataError(f"all the data must be grouped alike, but some is {ways}")
    stats = [part.stats for part in parts]
    labelled = [part.groups for part in parts if part.groups is not None]
    if not labelled or (
        not labelled[0].each_row and all(_same(labelled[0], other) for other in labelled[1:])
    ):
        return Stats.combine(stats), parts[0].groups
    groups, places = Groups.join([_in_order(groups, labelled[0].names) for groups in labelled])
    stacked = Stats.concatenate(stats)
    return stacked if groups.each_row else Stats.combine([stacked], Coded(places, len(groups))), groups


def _arrangement(groups: Groups | None) -> tuple[int, bool]:
    return (0, False) if groups is None else (len(groups.names), groups.each_row)


def _described(groups: Groups | None) -> str:
    return "ungrouped" if groups is None else "by row" if groups.each_row else f"by {', '.join(groups.names)}"


def _same(one: Groups, other: Groups) -> bool:
    return one.names == other.names and all(map(np.array_equal, one.columns, other.columns))


def _in_order(groups: Groups, names: tuple[str, ...]) -> Groups:
    """The same columns, named in another order, are the same grouping."""
    if sorted(groups.names) != sorted(names):
        return groups
    return Groups(names, tuple(groups.columns[groups.names.index(name)] for name in names), groups.each_row)
