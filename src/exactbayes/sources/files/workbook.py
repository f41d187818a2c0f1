"""Excel and OpenDocument workbooks. A sheet becomes CSV, so it may have titles and totals like any other."""

from __future__ import annotations

import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

from exactbayes.errors import DataError
from exactbayes.sources.engines.table import UnknownColumnError, find
from exactbayes.sources.files.scan import Reading, Scan
from exactbayes.sources.files.text.delimited import EmptyFileError, scan_delimited
from exactbayes.sources.files.text.layout import LATEST_HEADER
from exactbayes.statistics.labels import choices


def scan_workbook(path: Path, name: str, reading: Reading) -> Scan:
    """The sheet that was asked for or else the first that holds the wanted columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets, errors = _sheets(book.sheet_names, name, reading.options.sheet), []
            for sheet in sheets:
                copy = _as_csv(_loaded(book, sheet), reading)
                try:
                    scan = scan_delimited(copy, f"{name} (sheet {sheet!r})", reading, "in row")
                except (UnknownColumnError, EmptyFileError) as error:
                    errors.append(error)
                    continue
                note = f"Of the {len(sheets)} sheets in {name}, {sheet!r} was read; choose another with --sheet."
                return replace(scan, notes=scan.notes + (note,) * (len(sheets) > 1), sheet=sheet)
    except CalamineError as error:
        raise DataError(f"{name} cannot be read as a workbook: {error}") from None
    raise min(errors, key=lambda error: isinstance(error, EmptyFileError), default=DataError(f"{name} is empty"))


def _sheets(names: list[str], name: str, wanted: str | None) -> list[str]:
    if wanted is None:
        return names
    found = [names[at] for at in find(str(wanted), names)]
    found += [sheet for number, sheet in enumerate(names, 1) if str(number) == str(wanted)]
    if not found:
        raise DataError(f"{name} has no sheet {wanted!r}; {choices(str(wanted), names)}")
    return found[:1]


def _loaded(book: Any, sheet: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(sheet, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(sheet, load_merged_cells=False)


def _as_csv(sheet: Any, reading: Reading) -> Path:
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():  # a label merged over its rows
        label = rows[top][left] if top < len(rows) and left < len(rows[top]) else ""
        if label != "" and (isinstance(label, str) or not _is_input(rows[: min(top, LATEST_HEADER)], left, reading)):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = label
    with (copy := reading.new_file()).open("w", encoding="utf-8", newline="") as target:
        csv.writer(target, lineterminator="\n").writerows(map(_text, row) for row in rows)
    return copy


def _is_input(above: list[list[Any]], column: int, reading: Reading) -> bool:
    """Whether a column's values are counted, so that one which spans several rows must not be repeated."""
    names = [_text(row[column]) for row in above] if reading.options.header else [str(column + 1)]
    return any(find(str(need.name), names) for need in reading.needs if need.is_input)


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).splitlines())
