"""What every result can do on the strength of its table."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from typing import Any

from exactbayes.output.table import Table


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
