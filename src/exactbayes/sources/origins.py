"""What a posterior has counted, so that nothing is counted twice."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from exactbayes.errors import DataError
from exactbayes.statistics import Input

OVERRIDE = "To count it all the same, use --again (again=True)"


class End(NamedTuple):
    """The rows at the top or the bottom of a file, which stay as they are when it grows at the other end."""

    marks: Sequence[str]  # digests of ever more of them
    varied: bool  # whether another file is unlikely to have them by chance


class Origin(NamedTuple):
    """An input that has been counted: a file known by its content, a database's table, or data from memory."""

    name: str
    digest: str
    size: int = 0
    part: Mapping[str, str] = {}  # the sheet, column, condition and group that were taken from it
    ends: Sequence[End] = ()  # the top, the bottom of text, and its top again with any titles

    @staticmethod
    def unique() -> Origin:
        """Equal arrays may well be different data, so these get a random name, which their descendants inherit."""
        return Origin("the data of one earlier update", os.urandom(16).hex())

    def within(self, part: Mapping[str, str]) -> Origin:
        return self._replace(part={**self.part, **part})


def part_read(inputs: Sequence[Input], keywords: Mapping[str, Any]) -> dict[str, str]:
    """The part of a table that these keywords of `update` read."""
    from exactbayes.sources.engines.table import loose

    observed = next((keywords[x.name] for x in inputs if x.name in keywords), inputs[0].name)
    part = {"where": keywords["where"]} if keywords.get("where") else {}
    if isinstance(observed, (str, int)):
        part["column" if keywords.get("header", True) else "column number"] = loose(observed)
    return part


def require_distinct(batches: Sequence[Sequence[Origin]]) -> None:
    """Raise if two of these batches of data have rows in common."""
    if sum(map(bool, batches)) < 2:
        return
    for (_, one), (_, other) in _suspects(batches):
        if _are_apart(one, other):
            continue
        if one.digest == other.digest:
            raise DataError(f"{_repeated(one, other)}. {OVERRIDE}")
        from exactbayes.sources.files.fingerprint import has_grown

        if has_grown(*sorted((one, other), key=lambda origin: origin.size)):
            raise DataError(f"{_grown(one, other)}. {OVERRIDE}")


def united(batches: Sequence[tuple[Origin, ...]]) -> tuple[Origin, ...]:
    """Each origin once."""
    if not any(batches[1:]):
        return batches[0]
    return tuple({(origin.digest, *origin.part.items()): origin for batch in batches for origin in batch}.values())


def _suspects(batches: Sequence[Sequence[Origin]]) -> Iterator[list[tuple[int, Origin]]]:
    """Pairs from two batches, the earlier first: those with one digest, then those where one's end is in the other."""
    numbered = [(at, origin) for at, batch in enumerate(batches) for origin in batch]
    for keys in (_whole, _ends):
        holders = defaultdict(list)
        for entry in numbered:
            for ladder in keys(entry[1]):
                holders[ladder[-1]].append(entry)
        for entry in numbered:
            for mark in (mark for ladder in keys(entry[1]) for mark in ladder if mark in holders):
                yield from (sorted((entry, x), key=lambda x: x[0]) for x in holders[mark] if x[0] != entry[0])


def _whole(origin: Origin) -> list[Sequence[str]]:
    return [[origin.digest]]


def _ends(origin: Origin) -> list[Sequence[str]]:
    return [end.marks for end in origin.ends if end.marks]


def _are_apart(first: Origin, second: Origin) -> bool:
    """Whether two parts of one table clearly have no value in common."""
    one, other = first.part, second.part
    differing = {key for key in one.keys() & other.keys() if one[key] != other[key]}
    if first.digest != second.digest:  # an export may name its sheet after the day
        differing.discard("sheet")
    if differing != {"where"}:
        return bool(differing)
    from exactbayes.sources.engines.where.exclusion import exclude_each_other

    return exclude_each_other(one["where"], other["where"])


def _repeated(first: Origin, second: Origin) -> str:
    alias = f", as {first.name}" * (first.name != second.name)
    conditions = [f"where {x.part['where']}" if "where" in x.part else "all the rows" for x in (first, second)]
    doubt = f"; {' and '.join(map(repr, conditions))} may have rows in common" * (conditions[0] != conditions[1])
    return f"{second.name} is already counted{alias}, and would count twice{doubt}"


def _grown(first: Origin, second: Origin) -> str:
    if first.name == second.name:
        change = f"has {'grown' if second.size > first.size else 'changed'} since it was counted"
    else:
        change = f"has rows in common with {first.name}, which is already counted: one has grown from the other"
    return (
        f"{second.name} {change}, so its old rows would count twice. Put the new rows in a file of their own,"
        " or fit the whole of it afresh"
    )
