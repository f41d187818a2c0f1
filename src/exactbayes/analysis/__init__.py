"""The jobs that stand on a posterior."""

from exactbayes.analysis.comparison import Comparison, compare

__all__ = [
    "Comparison",
    "compare",
]
