"""One self-contained page for a result."""

from exactbayes.report.page import write

__all__ = ["write"]
