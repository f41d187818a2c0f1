"""Group labels: one array for each column, sorted, with no Python object a group until asked."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count
from typing import Any

import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.counts import ceiling
from exactbayes.numerics.elementwise import Array

MISSING = -1
GLANCE = 10_000  # rows that nearly always show every label, where the labels are few


class UnknownGroupError(DataError, KeyError):
    __str__ = DataError.__str__  # KeyError would quote the message


@dataclass(frozen=True, eq=False)
class Groups:
    """Distinct labels in sorted order or, with `each_row`, every row's label in row order."""

    names: tuple[str, ...]
    columns: tuple[Array, ...]
    each_row: bool = False

    @staticmethod
    def of(names: Sequence[str], columns: Sequence[Any]) -> tuple[Groups, Array]:
        """The groups in these columns, and each row's group: MISSING where a label is."""
        labels, codes = factorize(columns[0])
        found = [labels]
        for column in columns[1:]:
            labels, inner = factorize(column)
            missing = (codes == MISSING) | (inner == MISSING)
            pairs, codes = _present(codes * len(labels) + inner, missing)
            outer_at, inner_at = np.divmod(pairs, max(len(labels), 1))
            found = [*(outer[outer_at] for outer in found), labels[inner_at]]
        return Groups(tuple(names), tuple(found)), codes

    @staticmethod
    def join(parts: Sequence[Groups]) -> tuple[Groups, Array]:
        """The groups of all the parts, and the place among them of each part's groups in turn."""
        columns = [_concatenate(pieces) for pieces in zip(*(part.columns for part in parts), strict=True)]
        first = parts[0]
        if not first.each_row:
            return Groups.of(first.names, columns)
        places = np.arange(len(columns[0]))
        return Groups(first.names, (places,) if first.names == ROW else tuple(columns), True), places

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: Any) -> Groups:
        return Groups(self.names, tuple(column[index] for column in self.columns), self.each_row)

    @cached_property
    def labels(self) -> list[Any]:
        lists = [column.tolist() for column in self.columns]
        return lists[0] if len(lists) == 1 else list(zip(*lists, strict=True))

    def index(self, label: Any) -> int:
        """Where a label stands. A number and its text find each other, since files hold only text."""
        if label not in self._places:
            label = self._texts.get(label_text(label), label)
        if label not in self._places:
            raise UnknownGroupError(f"there is no group {label!r}; {choices(label_text(label), self._texts)}")
        return self._places[label]

    @cached_property
    def _places(self) -> dict[Any, int]:
        return dict(zip(self.labels[::-1], range(len(self) - 1, -1, -1), strict=True))

    @cached_property
    def _texts(self) -> dict[str, Any]:
        return {label_text(label): label for label in self.labels}


ROW = ("row",)  # the name of the labels that number the rows


def label_text(label: Any) -> str:
    return ", ".join(map(label_text, label)) if isinstance(label, tuple) else _tidy(str(label))


def distinct_labels(name: str, labels: Any) -> tuple[Any, ...]:
    """An argument that lists labels, as plain Python values in the order given."""
    if isinstance(labels, (str, set, frozenset)) or not hasattr(labels, "__iter__"):
        raise UsageError(f"{name} is {labels!r}, but it must be a list of labels, in order")
    plain = tuple(map(_plain, labels))
    if repeated := [text for text, times in Counter(map(label_text, plain)).items() if times > 1]:
        raise UsageError(f"{name} lists {repeated[0]!r} more than once")
    return plain


def case_clash(column: str, one: str, other: str) -> DataError:
    return DataError(
        f"{column} has the labels {one!r} and {other!r}, which differ only in letter case; choose --label-case merge"
        " or --label-case keep (label_case=)"
    )


def choices(wanted: str, known: Any, most: int = 30) -> str:
    """The end of a message about an unknown name: what there is, and the nearest."""
    names = [str(name) for name in known]
    listed = ", ".join(map(repr, names[:most])) + (f" and {len(names) - most:,} more" * (len(names) > most))
    nearest = get_close_matches(wanted, names[:10_000], n=1)
    return f"the choices are {listed}" + (f". Did you mean {nearest[0]!r}?" if nearest else "")


@dataclass(frozen=True, eq=False)
class Factorized:
    """A column that `factorize` has been through. It passes for an array, and is never hashed again."""

    labels: Array
    codes: Array
    ndim = 1
    dtype = np.dtype(object)

    @staticmethod
    def of(distinct: Array, codes: Array) -> Factorized:
        """From a dictionary in any order and spelling, and positions in it, MISSING for none."""
        labels, places = factorize(distinct)
        same = np.array_equal(places, np.arange(len(places)))
        return Factorized(labels, codes if same else np.append(places, MISSING)[codes])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Factorized:
        return Factorized(self.labels, self.codes[index])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        complete = self.codes.min(initial=0) != MISSING
        return (self.labels if complete else np.append(self.labels.astype(object), [None]))[self.codes]


def factorize(values: Any) -> tuple[Array, Array]:
    """The sorted distinct labels and each value's position among them, MISSING for a blank.

    Text is trimmed and its accents composed, so labels that look the same are the same.
    """
    if isinstance(values, Factorized):
        return values.labels, values.codes
    if not isinstance(values, np.ndarray):
        values = np.fromiter(values, dtype=object, count=len(values))
    kind = values.dtype.kind
    if kind in "biu":
        return _integers(values)
    if kind in "fmM":
        return _present(values, np.isnan(values))
    if kind == "O" and (runs := _sorted_runs(values)):
        return runs
    distinct, codes = _fixed_width(values) if kind == "U" else _hashed(values.tolist())
    labels, places = _tidy_labels(distinct)
    return labels, places[codes]


def _integers(values: Array) -> tuple[Array, Array]:
    top = ceiling(values)
    low, high = (0, int(top)) if top <= len(values) else (int(values.min()), int(values.max()))
    if high - low > 4 * len(values) or high > np.iinfo(np.intp).max:
        return np.unique(values, return_inverse=True)
    codes = values.astype(np.intp, copy=False)
    codes = codes - low if low else codes
    seen = np.zeros(high - low + 1, dtype=bool)
    seen[codes[:GLANCE]] = True
    if not seen.all():
        seen[codes] = True
    labels = (np.flatnonzero(seen) + low).astype(values.dtype)
    return labels, codes if seen.all() else (np.cumsum(seen) - 1)[codes]


def _present(values: Array, missing: Array) -> tuple[Array, Array]:
    """Factorize the values that are not missing. Whole floats are integers that a blank once widened."""
    kept = values[~missing] if missing.any() else values
    if kept.dtype.kind == "f" and np.all((np.abs(kept) < np.float64(2**53)) & (kept == np.floor(kept))):
        kept = kept.astype(np.int64)
    labels, places = _integers(kept) if kept.dtype.kind == "i" else np.unique(kept, return_inverse=True)
    if len(kept) == len(values):
        return labels, places
    codes = np.full(len(values), MISSING)
    codes[~missing] = places
    return labels, codes


def _sorted_runs(values: Array) -> tuple[Array, Array] | None:
    """Factorize text that is tidy and in order already, as an engine returns it, with no hashing."""
    if len(values) < 1_000 or not isinstance(values[0], str):
        return None
    try:
        if not (values[:99] <= values[1:100]).all():
            return None
        starts = np.append(True, values[:-1] < values[1:])
        if (values[~starts] != values[:-1][~starts[1:]]).any():
            return None
        texts = (labels := values[starts]).tolist()
        if list(map(str.strip, texts)) != texts or not unicodedata.is_normalized("NFC", "\n".join(texts)):
            return None
    except TypeError:  # not all of it is text
        return None
    blank = int(texts[0] == "")
    return labels[blank:], np.cumsum(starts) - (1 + blank)


def _hashed(values: list[Any]) -> tuple[list[Any], Array]:
    seen: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(seen.__getitem__, values), dtype=np.intp, count=len(values))
    except TypeError:
        odd = next(value for value in values if value.__hash__ is None or isinstance(value, tuple))
        raise DataError(f"{odd!r} cannot be a label or a value: each row must hold text or a number") from None
    return list(seen), codes


def _fixed_width(values: Array) -> tuple[list[Any], Array]:
    """Look text up among the labels of a sample, which is far quicker than sorting or hashing it all."""
    if len(values) > 10_000 and len(common := np.unique(values[:: len(values) // 2_000])) <= 64:
        codes = np.searchsorted(common[:-1], values)
        rare = common[codes] != values
        others, places = _hashed(values[rare].tolist())
        codes[rare] = places + len(common)
        return common.tolist() + others, codes
    return _hashed(values.tolist())


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _tidy_labels(distinct: list[Any]) -> tuple[Array, Array]:
    if set(map(type, distinct)) != {str}:
        distinct = [None if is_blank(label) else _plain(label) for label in distinct]
        kinds = set(map(type, distinct)) - {type(None)}
        if kinds and kinds <= {int, float, bool}:
            missing = np.array([label is None for label in distinct])
            return _present(np.array([False if label is None else label for label in distinct]), missing)
        if len(kinds) == 1 and kinds != {str}:
            return _sorted(distinct, blank=None)
        distinct = ["" if label is None else str(label) for label in distinct]
    distinct = list(map(str.strip, distinct))
    return _sorted(distinct if "".join(distinct).isascii() else list(map(_tidy, distinct)), blank="")


def _sorted(labels: list[Any], blank: Any) -> tuple[Array, Array]:
    ordered = sorted(label for label in dict.fromkeys(labels) if label != blank)
    places = {blank: MISSING, **dict(zip(ordered, count()))}
    codes = np.fromiter(map(places.__getitem__, labels), dtype=np.intp, count=len(labels))
    return np.fromiter(ordered, dtype=object, count=len(ordered)), codes


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def is_blank(value: Any) -> bool:
    """None, or any library's NaN: unequal to itself or, like pandas.NA, unable to say."""
    differs = value != value
    return value is None or not isinstance(differs, (bool, np.bool_)) or bool(differs)


def _concatenate(pieces: Sequence[Array]) -> Array:
    filled = [piece for piece in pieces if len(piece)] or pieces
    same_kind = len({piece.dtype.kind for piece in filled}) == 1
    return np.concatenate(filled, dtype=None if same_kind else object)
