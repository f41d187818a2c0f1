"""A posterior that is kept up to date in place, forgets if asked to, and chooses among arms."""

from exactbayes.inference.streams.stream import Stream

__all__ = ["Stream"]
