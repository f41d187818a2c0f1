"""What every result can do on the strength of its table."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from exactbayes.errors import UsageError
from exactbayes.output.table import Table

PICTURES, PAGES = (".png", ".svg", ".pdf"), (".html", ".htm")


class Result:
    """A subclass writes `summary`. It then prints as that table, in a terminal or a notebook, and has a report."""

    summary: Callable[..., Table]

    def report(self, path: str | PathLike[str], **questions: Any) -> None:
        """Write one self-contained HTML page for a reader who is no statistician. Keywords go to `summary`."""
        from exactbayes import report

        report.write(self, path, self.summary(**questions))

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def new_file(path: str | PathLike[str], endings: tuple[str, ...]) -> Path:
    """A place to write a picture or a page. The ending also keeps a slip of the hand from replacing data."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in endings:
        raise UsageError(f"cannot write {path}: the name must end in {' or '.join(endings)}")
    if not target.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {target.parent}")
    return target
