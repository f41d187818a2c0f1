"""Files as people save them. DuckDB reads them, and from there they are an engine's table."""

from concurrent.futures import ThreadPoolExecutor

from exactbayes.sources.files.duck import cursor

with ThreadPoolExecutor(1) as _pool:
    _pool.submit(cursor)  # DuckDB starts on another core while the rest is imported
    from exactbayes.sources.files.source import Files

__all__ = ["Files"]
