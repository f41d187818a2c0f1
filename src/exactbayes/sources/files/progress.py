"""A line on a terminal that shows how far a long read has come."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

PATIENCE = 1.0  # seconds before anything shows
PAUSE = 0.1
WIDTH = 30


@contextmanager
def progress(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    done = threading.Event()
    watcher = threading.Thread(target=_watch, args=(connection, done), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _watch(connection: duckdb.DuckDBPyConnection, done: threading.Event) -> None:
    line = ""
    while not done.wait(PAUSE if line else PATIENCE):
        percent = max(connection.query_progress(), 0.0)
        line = f"Reading [{'#' * round(WIDTH * percent / 100):{WIDTH}}] {percent:3.0f}%"
        print(line, end="\r", file=sys.stderr, flush=True)
    if line:
        print(" " * len(line), end="\r", file=sys.stderr, flush=True)
