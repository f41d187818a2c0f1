"""Merge what was kept of several batches. Batch, iterative and distributed updating are all this one step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.numerics.elementwise import Array
from exactbayes.sources import Reduction
from exactbayes.sources.origins import united
from exactbayes.statistics import Coded, Groups, Stats
from exactbayes.statistics.labels import case_clash

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


def merged(parts: Sequence[Reduction]) -> Reduction:
    filled = [
        part for part in parts if part.used != 0 or part.skipped or (part.groups is not None and len(part.groups))
    ]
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


def require_alike(model: Model[Any], other: Model[Any]) -> None:
    if other.name != model.name:
        raise DataError(f"only posteriors of one model and prior can be merged, not {model.name} and {other.name}")
    if other.unlabelled:
        other = other.replace(**{other.unlabelled: getattr(model, other.unlabelled)})
    if other == model:
        return
    learned = [x.levels for x in model.inputs if x.levels]
    remedy = "".join(
        f". Each took its {name} from its own data: give them all the same {name}= (--{name})"
        for name in learned
        if getattr(model, name) != getattr(other, name)
    )
    raise DataError(f"only posteriors of one model and prior can be merged, not {model!r} and {other!r}{remedy}")


def respelled(parts: Sequence[Reduction], label_case: str | None) -> Iterator[Reduction]:
    """With the labels of files treated as they would be had the earlier labels been in the same file."""
    if label_case not in (None, "merge", "keep"):
        raise UsageError(f"label_case is {label_case!r}, but it must be 'merge' or 'keep'")
    earlier: list[Groups] = []
    spellings: dict[str, Spellings] = defaultdict(Spellings)
    for part in parts:
        if part.groups is not None and not part.groups.each_row and label_case != "keep":
            groups = _in_order(part.groups, earlier[0].names) if earlier else part.groups
            is_from_files = any(origin.size for origin in part.origins)
            if earlier and is_from_files and len(groups.names) == len(earlier[0].names):
                names = earlier[0].names
                known = zip(*(other.columns for other in earlier), strict=False)
                columns = zip(names, groups.columns, known, strict=False)
                groups = Groups(names, tuple(spellings[x[0]].of(*x, label_case) for x in columns))
                part = part._replace(groups=groups)
            earlier.append(groups)
        yield part


class Spellings:
    """The text labels of one column in the batches so far, each batch read once."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        self.firsts: dict[str, str] = {}  # by their letters in one case
        self.batches = 0

    def of(self, name: str, labels: Array, earlier: Sequence[Array], label_case: str | None) -> Array:
        if labels.dtype.kind not in "Ob" or np.array_equal(labels, earlier[0]):
            return labels
        for known in earlier[self.batches :]:
            for text in self._new(known):
                self.texts.add(text)
                self.firsts.setdefault(text.casefold(), text)
        self.batches = len(earlier)
        twins = {text: twin for text in self._new(labels) if (twin := self.firsts.get(text.casefold()))}
        if twins and label_case is None:
            raise case_clash(f"with the earlier data, column {name!r}", *next(iter(twins.items())))
        return np.array([twins.get(str(label), label) for label in labels.tolist()], dtype=object) if twins else labels

    def _new(self, labels: Array) -> list[str]:
        return [
            text for label in labels.tolist() if type(label) in (str, bool) and (text := str(label)) not in self.texts
        ]


def _combined(parts: Sequence[Reduction]) -> tuple[Stats, Groups | None]:
    if len(parts) == 1:
        return parts[0].stats, parts[0].groups
    if len({_arrangement(part.groups) for part in parts}) > 1:
        ways = " and some ".join(dict.fromkeys(_described(part.groups) for part in parts))
        raise DataError(f"all the data must be grouped alike, but some is {ways}")
    stats = [part.stats for part in parts]
    labelled = [part.groups for part in parts if part.groups is not None]
    if not labelled or (not labelled[0].each_row and all(_same(labelled[0], other) for other in labelled[1:])):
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
