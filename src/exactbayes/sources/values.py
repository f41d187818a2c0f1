"""One input's values in memory, read as numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from exactbayes.errors import DataError
from exactbayes.numerics.counts import PIECE, as_counts
from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.parallel import in_blocks
from exactbayes.sources.request import Request
from exactbayes.statistics import OUTCOME, Factorized, Input, factorize
from exactbayes.statistics.labels import choices, is_blank, label_text

BLANKS = frozenset({"", "na", "n/a", "null", "nan", "#n/a"})
TRUTH_WORDS = dict.fromkeys(["1", "true", "t", "yes", "y"], 1.0) | dict.fromkeys(["0", "false", "f", "no", "n"], 0.0)
LONG_SERIES = 10_000
OUTCOME_WORDS = TRUTH_WORDS | {"1,0": 1.0, "0,0": 0.0}


class BadValueError(DataError):
    """A value breaks an input's rule. Tables catch this to name their own column and line."""

    def __init__(self, name: str, value: Any, rule: str, index: int | None = None) -> None:
        super().__init__(name, value, rule, index)
        self.name, self.value, self.rule, self.index = name, value, rule, index

    def __str__(self) -> str:
        place = "" if self.index is None else f" at index {self.index}"
        return f"{self.name} is {self.shown}{place}, but it must be {self.rule}"

    @property
    def shown(self) -> str:
        is_number = isinstance(self.value, (float, np.number))
        return repr(float(self.value)).removesuffix(".0") if is_number else repr(self.value)


def as_array(values: Any) -> Any:
    """Any sequence as an array, with masked entries as None or NaN and a list's mixed types kept."""
    if isinstance(values, Factorized):
        return values
    if isinstance(values, np.ma.MaskedArray):
        if values.mask.any():
            return np.where(values.mask, math.nan if values.dtype.kind in "biuf" else None, values.data)  # type: ignore[arg-type]
        return values.data
    if not hasattr(values, "__len__") and hasattr(values, "__iter__"):
        values = list(values)
    if type(values) is list and values and type(values[0]) is str and set(map(type, values)) == {str}:
        return np.array(values, dtype=object)  # without first padding it all to one width
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError("the rows of an input differ in length") from None
    return np.array(values, dtype=object) if array.dtype.kind == "U" and array is not values else array


def as_column(values: Any) -> Any:
    """As `as_array`, but a long Series of text is factorized by its own library, which is several times quicker."""
    if type(values).__name__ == "Series" and len(values) > LONG_SERIES and getattr(values.dtype, "kind", "O") == "O":
        from exactbayes.sources.engines.fetch import fetch_series

        return fetch_series(values)
    return as_array(values)


def numbers(values: Array, wanted: Input, request: Request) -> Array:
    """Values of any type as a numeric array, NaN where blank. Numeric types stay as narrow as they are."""
    if values.dtype.kind in "biuf" and not is_named(wanted, request):
        return values
    if values.dtype.kind == "c":
        raise DataError(f"{wanted.name} holds complex numbers, but each value must be {wanted.support.rule}")
    if wanted.categorical and (places := _own_places(values, request.levels.get(wanted.name, ()))) is not None:
        return places
    labels, codes = factorize(values if values.ndim == 1 else values.ravel())
    found = meanings(labels.tolist(), wanted, request)
    if None in found:
        label, at = labels.tolist()[found.index(None)], int(np.argmax(codes == found.index(None)))
        known = request.levels.get(wanted.name, ())
        rule = f"a category; {choices(str(label), known)}" if wanted.categorical else rule_of(wanted)
        raise BadValueError(wanted.name, label, rule, at * len(values) // len(codes) if values.ndim else None)
    table = np.array([*found, math.nan])  # the last is what the code of a blank, -1, finds
    if wanted.categorical and not np.isnan(table[:-1]).any() and codes.min(initial=0) >= 0:
        table = table[:-1].astype(np.min_scalar_type(len(request.levels[wanted.name])))
    read = table.take(codes)
    return read if values.ndim == 1 else read.reshape(values.shape)


def _own_places(values: Array, levels: tuple[Any, ...]) -> Array | None:
    """Integers that are their own positions among the categories."""
    if values.dtype.kind not in "iu" or values.ndim != 1 or levels != tuple(range(len(levels))):
        return None
    blocks = in_blocks(lambda rows: as_counts(values[rows]), len(values), 10 * PIECE)
    places = [block[0] for block in blocks if block and block[1] < len(levels)]
    return np.concatenate(places) if len(places) == len(blocks) else None


def is_named(wanted: Input, request: Request) -> bool:
    """Whether even a number is a name here, to be looked up: a category, or an outcome with `success`."""
    return wanted.categorical or (wanted.support is OUTCOME and request.options.success is not None)


def meanings(labels: list[Any], wanted: Input, request: Request) -> list[float | None]:
    """The number that each label stands for: NaN for a blank, and None if it cannot be read."""
    if not wanted.categorical:
        success = request.options.success if wanted.support is OUTCOME else None
        return [_number(label, wanted, success) for label in labels]
    places = {label_text(level): float(at) for at, level in enumerate(request.levels.get(wanted.name, ()))}
    return [_category(label, places) for label in labels]


def _category(label: Any, places: Mapping[str, float]) -> float | None:
    text = label_text(int(label) if isinstance(label, bool) and str(label) not in places else label)
    return places.get(text, math.nan if text.lower() in BLANKS else None)


def _number(label: Any, wanted: Input, success: Any) -> float | None:
    text = label_text(label).lower()
    if success is not None and (label == success or _bare(text) == _bare(label_text(success).lower())):
        return 1.0
    if text in BLANKS or is_blank(label):
        return math.nan
    if success is not None:
        return 0.0
    if wanted.support is OUTCOME and text in OUTCOME_WORDS:
        return OUTCOME_WORDS[text]
    try:
        return None if "_" in text else float(label)
    except (TypeError, ValueError):
        return None


def _bare(text: str) -> str:
    """A whole number without the ".0" that it gains in a column with a blank."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def rule_of(wanted: Input) -> str:
    hint = "; name any other value that counts as 1 with success= or --success"
    return wanted.support.rule + hint * (wanted.support is OUTCOME)
