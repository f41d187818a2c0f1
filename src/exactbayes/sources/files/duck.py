"""The process's DuckDB. Of users' text, only paths and column names enter a query, and always quoted."""

from __future__ import annotations

import glob
import os
import tempfile
from functools import cache
from pathlib import Path
from typing import TypeAlias

import duckdb

Connection: TypeAlias = duckdb.DuckDBPyConnection


def cursor() -> Connection:
    return _database(os.getpid()).cursor().execute("SET enable_progress_bar = false")


@cache
def _database(process: int) -> Connection:
    """One for each process, since starting it costs more than reading a small file. It never goes online."""
    off = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_file_cache")
    spill = Path(tempfile.gettempdir(), f"exactbayes-{os.urandom(16).hex()}")  # made only if memory runs short
    # DuckDB takes any CSV file for a short one, and would hold all its rows in memory to join them with pivots.
    settings = {"temp_directory": str(spill), "disabled_optimizers": "build_side_probe_side"}
    return duckdb.connect(config={**dict.fromkeys(off, False), **settings})


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def path_literal(path: Path) -> str:
    return literal(glob.escape(str(path)))
