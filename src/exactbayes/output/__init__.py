"""The result table, and the saved state's file."""

from exactbayes.output.fields import Field
from exactbayes.output.result import Result
from exactbayes.output.table import Table

__all__ = ["Field", "Result", "Table"]
