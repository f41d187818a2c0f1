"""Merge what was kept of several batches. Batch, iterative and distributed updating are all this one step."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from exactbayes.errors import DataError
from exactbayes.numerics.elementwise import Array
from exactbayes.sources import Reduction
from exactbayes.sources.origins import united
from exactbayes.statistics import Coded, Groups, Stats
from exactbayes.statistics.labels import case_clash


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


def respelled(groups: Groups, known: Groups | None, label_case: str | None) -> Groups:
    """A file's labels, treated as they would be had the earlier ones been in the same file."""
    if known is None or label_case == "keep" or groups.each_row or len(groups.names) != len(known.names):
        return groups
    groups = _in_order(groups, known.names)
    columns = zip(groups.names, groups.columns, known.columns, strict=True)
    return Groups(groups.names, tuple(_respelled(*column, label_case) for column in columns))


def _respelled(name: str, labels: Array, known: Array, label_case: str | None) -> Array:
    if labels.dtype != object or known.dtype != object or np.array_equal(labels, known):
        return labels
    texts = dict.fromkeys(label for label in known.tolist() if type(label) is str)
    new = [label for label in labels.tolist() if type(label) is str and label not in texts]
    folded = {text.casefold(): text for text in texts} if new else {}
    twins = {label: folded[label.casefold()] for label in new if label.casefold() in folded}
    if twins and label_case is None:
        raise case_clash(f"with the earlier data, column {name!r}", *next(iter(twins.items())))
    return np.array([twins.get(label, label) for label in labels.tolist()], dtype=object) if twins else labels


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
