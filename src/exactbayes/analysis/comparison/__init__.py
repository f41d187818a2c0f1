"""A/B/n tests with no Monte Carlo noise."""

from exactbayes.analysis.comparison.result import Comparison, compare

__all__ = ["Comparison", "compare"]
