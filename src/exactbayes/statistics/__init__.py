"""What a model asks of rows, and the mergeable statistics that come back."""

from exactbayes.statistics.chain import Chain, Transitions
from exactbayes.statistics.count_fit import CountFit, Fit
from exactbayes.statistics.grouping import APART, Coded, Grouping, Whole
from exactbayes.statistics.inputs import COUNT, NON_NEGATIVE, OUTCOME, POSITIVE, REAL, Input, Support
from exactbayes.statistics.labels import Factorized, Groups, factorize
from exactbayes.statistics.moments import Moments, Spread
from exactbayes.statistics.scatter import Comoments, Scatter
from exactbayes.statistics.stats import Stats
from exactbayes.statistics.terms import Column, CostlySum, FineSum, Largest, Math, Occurrences, Sum, Term, Terms

__all__ = [
    "APART",
    "COUNT",
    "NON_NEGATIVE",
    "OUTCOME",
    "POSITIVE",
    "REAL",
    "Chain",
    "Coded",
    "Column",
    "Comoments",
    "CostlySum",
    "CountFit",
    "Factorized",
    "FineSum",
    "Fit",
    "Grouping",
    "Groups",
    "Input",
    "Largest",
    "Math",
    "Moments",
    "Occurrences",
    "Scatter",
    "Spread",
    "Stats",
    "Sum",
    "Support",
    "Term",
    "Terms",
    "Transitions",
    "Whole",
    "factorize",
]
