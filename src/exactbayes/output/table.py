"""The one result table: every answer's numbers, with the words that explain them."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from exactbayes.errors import UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array
from exactbayes.output import layout
from exactbayes.output.fields import Field
from exactbayes.statistics import Groups
from exactbayes.statistics.labels import choices

SHOWN = 60  # rows that a repr shows


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Prints well in a terminal and a notebook, and converts with `to_pandas`, `to_dict` and their like."""

    fields: Sequence[Field]
    groups: Groups | None = None
    heading: Sequence[tuple[str, str]] = ()  # what was computed from what, for people
    about: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # and for programs; "level" names the intervals
    conclusion: str = ""
    find_notes: Callable[[], list[str]] = list  # put off, since they may cost more than the numbers

    @cached_property
    def notes(self) -> list[str]:
        return self.find_notes()

    def __getstate__(self) -> dict[str, Any]:
        """With the notes themselves, and nothing of what they are found from."""
        return {**vars(self), "find_notes": self.notes.copy}

    def __len__(self) -> int:
        return np.size(self.fields[0].values) if self.groups is None else len(self.groups)

    def __getitem__(self, name: str) -> Array:
        """One column, at full precision."""
        if name not in (columns := self.columns()):
            raise UsageError(f"there is no column {name!r}; {choices(str(name), columns)}")
        return columns[name]

    def __repr__(self) -> str:
        return self.to_text()

    def labels(self) -> dict[str, Array]:
        """The columns that name the rows."""
        return {} if self.groups is None else dict(zip(self.groups.names, self.groups.columns, strict=True))

    def values(self) -> dict[str, Array]:
        """The columns other than the labels."""
        return {field.name: np.broadcast_to(np.ravel(field.values), len(self)) for field in self.fields}

    def columns(self) -> dict[str, Array]:
        """The labels, then the values. A label column that has a value column's name gains "_group"."""
        values = self.values()
        return {f"{name}_group" if name in values else name: column for name, column in self.labels().items()} | values

    def take(self, rows: Any) -> Table:
        """The table of these rows, in this order."""
        fields = [
            field._replace(values=values[rows])
            for field, values in zip(self.fields, self.values().values(), strict=True)
        ]
        return replace(self, fields=fields, groups=None if self.groups is None else self.groups[rows])

    def bare(self) -> Table:
        """Without the heading and the notes, to stand under a table that has them."""
        return replace(self, heading=(), find_notes=list)

    def to_dict(self) -> dict[str, list[Any]]:
        return {name: column.tolist() for name, column in self.columns().items()}

    def to_csv(self, path: str | Path) -> None:
        """Write the file that `--format csv` would."""
        from exactbayes.output.formats import csv_pieces

        with Path(path).expanduser().open("wb") as file:
            file.writelines(csv_pieces(self))

    def to_pandas(self) -> Any:
        return _extra("pandas", "pandas").DataFrame(self._frame_columns())

    def to_polars(self) -> Any:
        return _extra("polars", "polars").DataFrame(self._frame_columns())

    def to_arrow(self) -> Any:
        return _extra("pyarrow", "arrow").table(self._frame_columns())

    def _frame_columns(self) -> dict[str, Any]:
        return {
            name: x.tolist() if x.dtype == object else np.ascontiguousarray(x) for name, x in self.columns().items()
        }

    def to_text(self, most: int = SHOWN, width: float = math.inf) -> str:
        """As it prints: up to `most` rows, with the columns beyond `width` in a block below."""
        return layout.text(self, most, width)

    def _repr_html_(self) -> str:
        return layout.html(self, SHOWN)


def _extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(
            f"this needs {module}: pip install {module}, or exactbayes with its '{extra}' extra"
        ) from None
