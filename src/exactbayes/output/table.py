"""The one result table: every answer's numbers, with the words that explain them."""

from __future__ import annotations

import dataclasses
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array
from exactbayes.output.fields import Field, cell, estimate_formats, level_text, printable
from exactbayes.statistics import Groups
from exactbayes.statistics.labels import choices

SHOWN = 60  # rows that a repr shows
WRAP = 100


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Prints well in a terminal and a notebook, and converts with `to_pandas`, `to_dict` and their like."""

    fields: Sequence[Field]
    groups: Groups | None = None
    heading: Sequence[tuple[str, str]] = ()  # what was computed from what, for people
    about: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # and for programs; "level" names the intervals
    conclusion: str = ""
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return np.size(self.fields[0].values) if self.groups is None else len(self.groups)

    def __getitem__(self, name: str) -> Array:
        """One column, at full precision."""
        if name not in (columns := self.columns()):
            raise UsageError(f"there is no column {name!r}; {choices(str(name), columns)}")
        return columns[name]

    def __repr__(self) -> str:
        return self.to_text()

    def values(self) -> dict[str, Array]:
        """The columns other than the labels."""
        return {field.name: np.broadcast_to(np.ravel(field.values), len(self)) for field in self.fields}

    def columns(self) -> dict[str, Array]:
        """The labels, then the values. A label column that has a value column's name gains "_group"."""
        values = self.values()
        labels = () if self.groups is None else zip(self.groups.names, self.groups.columns, strict=True)
        return {name + "_group" * (name in values): column for name, column in labels} | values

    def take(self, rows: Any) -> Table:
        """The table of these rows, in this order."""
        fields = [
            field._replace(values=values[rows])
            for field, values in zip(self.fields, self.values().values(), strict=True)
        ]
        return replace(self, fields=fields, groups=None if self.groups is None else self.groups[rows])

    def bare(self) -> Table:
        """Without the heading and the notes, to stand under a table that has them."""
        return replace(self, heading=(), notes=())

    def to_dict(self) -> dict[str, list[Any]]:
        return {name: column.tolist() for name, column in self.columns().items()}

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

    def cells(self, most: int = SHOWN) -> list[tuple[str, bool, list[str]]]:
        """Each column as it reads: its header, whether it is text, and its cells. Long tables lose their middle."""
        cut = len(self) > most
        shown = self.take(np.r_[: most - most // 4, -(most // 4) : 0]) if cut else self
        values = {name: column.tolist() for name, column in shown.values().items()}
        formats = estimate_formats(values["lower"], values["upper"]) if "lower" in values else [".6g"] * len(shown)
        labels = () if shown.groups is None else zip(shown.groups.names, shown.groups.columns, strict=True)
        columns = [(printable(name), True, [cell(x, "text", "") for x in column.tolist()]) for name, column in labels]
        for name, _, style, header, _ in (field for field in self.fields if field.shown):
            texts = [cell(value, style, spec) for value, spec in zip(values[name], formats, strict=True)]
            if name == "upper" or name.endswith("_upper"):
                header, _, lowers = columns.pop()
                texts = [
                    low if low == high == "-" else f"[{low}, {high}]" for low, high in zip(lowers, texts, strict=True)
                ]
            elif name == "lower" or name.endswith("_lower"):
                header = header or f"{name[:-5].replace('_', ' ')}{level_text(self.about['level'])} interval"
            columns.append((printable(header or name), style == "text", texts))
        for _, _, texts in columns if cut else ():
            texts.insert(most - most // 4, "...")
        return columns

    def to_text(self, most: int = SHOWN) -> str:
        padded = [_padded([header, *texts], is_text) for header, is_text, texts in self.cells(most)]
        body = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
        if len(self) > most:
            body.append(f"({len(self):,} rows; CSV, JSON and frames hold them all)")
        width = max((len(key) for key, _ in self.heading), default=0)
        heading = [f"{key:<{width}}  {printable(text)}" for key, text in self.heading]
        words = [self.conclusion] * bool(self.conclusion) + [f"Note: {note}" for note in self.notes]
        paragraphs = [
            textwrap.fill(printable(text), WRAP, break_long_words=False, break_on_hyphens=False) for text in words
        ]
        return "\n\n".join(filter(None, ["\n".join(heading), "\n".join(body), *paragraphs]))

    def html_table(self, most: int = SHOWN) -> str:
        """The rows alone, as HTML."""
        from html import escape

        columns = self.cells(most)
        sides = [f' style="text-align: {"left" if is_text else "right"}"' for _, is_text, _ in columns]

        def row(tag: str, texts: Sequence[str]) -> str:
            return (
                "<tr>"
                + "".join(f"<{tag}{side}>{escape(t)}</{tag}>" for side, t in zip(sides, texts, strict=True))
                + "</tr>"
            )

        body = "".join(row("td", texts) for texts in zip(*(texts for _, _, texts in columns), strict=True))
        return f"<table><thead>{row('th', [header for header, _, _ in columns])}</thead><tbody>{body}</tbody></table>"

    def _repr_html_(self) -> str:
        from html import escape

        heading = "<br>".join(f"<b>{escape(key)}</b> {escape(text)}" for key, text in self.heading)
        words = "".join(f"<p>{escape(text)}</p>" for text in (self.conclusion, *self.notes) if text)
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{heading}</p>{self.html_table()}{words}</div>'


def _padded(texts: list[str], is_text: bool) -> list[str]:
    widths = [len(text) if text.isascii() else sum(map(_width, text)) for text in texts]
    gaps = [" " * (most - width) for most in [max(widths)] for width in widths]
    return [text + gap if is_text else gap + text for text, gap in zip(texts, gaps, strict=True)]


def _width(character: str) -> int:
    return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")


def _extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(
            f"this needs {module}: pip install {module}, or exactbayes with its '{extra}' extra"
        ) from None
