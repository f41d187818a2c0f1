"""Files as people save them. DuckDB reads them, and from there they are an engine's table."""

from exactbayes.sources.files.source import Files

__all__ = ["Files"]
