"""Frames, databases and clusters, through Narwhals: the engine reduces the rows, and aggregates come back."""

from exactbayes.sources.engines.frames import Engine

__all__ = ["Engine"]
