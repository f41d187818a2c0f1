"""The rows of a delimited file, in a form that DuckDB's strict reader takes."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from exactbayes.sources.files.duck import literal, path_literal
from exactbayes.sources.files.text.records import line_of

BUFFER = 16_000_000  # bytes: half of DuckDB's own, which leaves less fresh memory to page in


class Body(NamedTuple):
    path: Path
    separator: str
    width: int
    lines_above: int = 0  # in the original file, but not in this one
    header: bool = False
    types: Mapping[int, str] = {}  # of the columns that are not read as text

    def reader(self) -> str:
        """The SQL that reads it as the columns f0, f1 and so on."""
        columns = ", ".join(f"f{at}: {self.types.get(at, 'VARCHAR')}" for at in range(self.width))
        return (
            f"read_csv({path_literal(self.path)}, auto_detect=false, header={self.header}, compression='none', "
            f"""delim={literal(self.separator)}, quote='"', escape='"', columns={{{columns}}}, """
            f"hive_partitioning=false, buffer_size={BUFFER})"
        )

    def is_filled(self) -> str:
        cells = ", ".join(f"f{at}" for at in range(self.width))
        return f"trim(concat({cells})) <> ''"

    def repeats(self, names: Mapping[int, str]) -> str:
        """True in a row with these names in these places, perhaps after a BOM. Trimming is slow, so it comes last."""
        cells = {f"coalesce(f{at}, '')": literal(name) for at, name in names.items()}
        is_near = " AND ".join(f"contains({cell}, {name})" for cell, name in cells.items())
        is_same = " AND ".join(f"trim({cell}, ' \t\ufeff') = {name}" for cell, name in cells.items())
        return f"if({is_near}, {is_same}, false)"

    def line(self, index: int) -> int:
        return self.lines_above + line_of(self.path, self.separator, index + self.header, self.width)


def copy_bytes(path: Path, start: int, stop: int, copy: Path) -> Path:
    with path.open("rb") as source, copy.open("wb") as target:
        source.seek(start)
        shutil.copyfileobj(source, target, 1 << 20)
    os.truncate(copy, stop - start)
    return copy
