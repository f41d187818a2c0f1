"""Arrays, frames, engines and files: rows in, statistics out."""

from __future__ import annotations

import os
from typing import Any

from exactbayes.sources.arrays import ARRAYS
from exactbayes.sources.origins import Origin
from exactbayes.sources.request import Options, Reduction, Request, Rows, Source

__all__ = ["ARRAYS", "Options", "Origin", "Reduction", "Request", "Rows", "Source", "open_table"]


def open_table(data: Any) -> Source | None:
    """The source that reads `data`, or None where `data` is no table but the values of an input."""
    paths = data if isinstance(data, (list, tuple)) and data else [data]
    if isinstance(paths[0], (str, os.PathLike)):
        from exactbayes.sources.files import Files

        return Files(paths)
    if hasattr(type(data), "collect_schema") or hasattr(data, "columns"):
        from exactbayes.sources.engines import Engine

        return Engine(data)
    return None
