"""A table laid out for people: as text for a terminal, and as HTML for a notebook or a report."""

from __future__ import annotations

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactbayes.output.fields import BLANK, Field, cell, estimate_formats, level_text, printable

if TYPE_CHECKING:
    from exactbayes.output.table import Table

PROSE_WIDTH = 100
GAP = "  "


class Column(NamedTuple):
    name: str
    header: str
    cells: list[str]
    is_text: bool  # and so aligned left


def columns(table: Table, most: int) -> list[Column]:
    """The columns as they read. A table of more than `most` rows loses its middle."""
    if len(table) > most:
        head = most - most // 4
        kept = columns(table.take(np.r_[:head, head - most : 0]), most)
        return [column._replace(cells=[*column.cells[:head], "...", *column.cells[head:]]) for column in kept]
    values = {name: column.tolist() for name, column in table.values().items()}
    formats = estimate_formats(values["lower"], values["upper"]) if "lower" in values else [".6g"] * len(table)
    found = [
        Column("", printable(name), [cell(label, "text", "") for label in labels.tolist()], True)
        for name, labels in table.labels().items()
    ]
    for field in table.fields:
        if not field.shown:
            continue
        cells = [cell(value, field.style, spec) for value, spec in zip(values[field.name], formats, strict=True)]
        if field.name.endswith("upper"):
            found[-1] = found[-1]._replace(cells=list(map(_interval, found[-1].cells, cells)))
        else:
            found.append(Column(field.name, printable(_header(field, table)), cells, field.style == "text"))
    return found


def _header(field: Field, table: Table) -> str:
    if field.header or not field.name.endswith("lower"):
        return field.header or field.name
    subject = field.name.removesuffix("lower").replace("_", " ")
    return f"{subject}{level_text(table.about['level'])} interval"


def _interval(lower: str, upper: str) -> str:
    return BLANK if lower == upper == BLANK else f"[{lower}, {upper}]"


def text(table: Table, most: int, width: float = math.inf) -> str:
    """The heading, the rows, the conclusion and the notes, to fit a terminal of this width."""
    key_width = max((len(key) for key, _ in table.heading), default=0)
    heading = "\n".join(f"{key:<{key_width}}{GAP}{printable(words)}" for key, words in table.heading)
    padded, labelled = list(map(_padded, columns(table, most))), len(table.labels())
    blocks = [_lines(block) for block in _blocks(padded[:labelled], padded[labelled:], width)]
    if len(table) > most:
        blocks[-1] += f"\n({len(table):,} rows; CSV, JSON and frames hold them all)"
    wrapper = textwrap.TextWrapper(int(min(width, PROSE_WIDTH)), break_long_words=False, break_on_hyphens=False)
    paragraphs = [wrapper.fill(printable(words)) for words in (table.conclusion, *map("Note: {}".format, table.notes))]
    return "\n\n".join(filter(None, [heading, *blocks, *paragraphs]))


def _blocks(labels: list[list[str]], values: list[list[str]], width: float) -> list[list[list[str]]]:
    """The columns that do not fit go in a further block below, which repeats the labels."""
    blocks = [[*labels, values[0]]]
    for column in values[1:]:
        headers = [shown[0] for shown in (*blocks[-1], column)]
        if _width(GAP.join(headers)) > width:
            blocks.append(list(labels))
        blocks[-1].append(column)
    return blocks


def _lines(block: Sequence[list[str]]) -> str:
    return "\n".join(GAP.join(row).rstrip() for row in zip(*block, strict=True))


def _padded(column: Column) -> list[str]:
    """The header and the cells, all of one width."""
    texts = [column.header, *column.cells]
    widest = max(map(_width, texts))
    pad = str.ljust if column.is_text else str.rjust
    return [pad(words, widest + len(words) - _width(words)) for words in texts]


def _width(words: str) -> int:
    """In a terminal, an accent takes no room and a Chinese character takes two."""
    if words.isascii():
        return len(words)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in words if not unicodedata.combining(c))


def html_rows(table: Table, most: int) -> str:
    shown = columns(table, most)
    sides = ["left" if column.is_text else "right" for column in shown]

    def row(tag: str, texts: Iterable[str]) -> str:
        cells = (f'<{tag} style="text-align: {side}">{escape(x)}</{tag}>' for side, x in zip(sides, texts, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row("td", texts) for texts in zip(*(column.cells for column in shown), strict=True))
    return f"<table><thead>{row('th', (column.header for column in shown))}</thead><tbody>{body}</tbody></table>"


def html(table: Table, most: int) -> str:
    heading = "<br>".join(f"<b>{escape(key)}</b> {escape(words)}" for key, words in table.heading)
    paragraphs = "".join(f"<p>{escape(words)}</p>" for words in (table.conclusion, *table.notes) if words)
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{heading}</p>{html_rows(table, most)}{paragraphs}</div>'
