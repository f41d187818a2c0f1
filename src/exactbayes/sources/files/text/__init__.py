"""Delimited text as people save it: where its rows begin and end, and how its numbers are written."""
