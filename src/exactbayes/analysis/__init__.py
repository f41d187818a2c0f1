"""The jobs that stand on a posterior."""

from exactbayes.analysis.changes import ChangeMonitor, Changepoints, changepoints
from exactbayes.analysis.comparison import Comparison, compare
from exactbayes.analysis.design import Design, Plan, plan
from exactbayes.analysis.pooling import EmpiricalBayes, Hierarchy, Ranking, empirical_bayes, hierarchical, rank
from exactbayes.analysis.sensitivity import Sensitivity, sensitivity
from exactbayes.analysis.traffic import traffic_shares

__all__ = [
    "ChangeMonitor",
    "Changepoints",
    "Comparison",
    "Design",
    "EmpiricalBayes",
    "Hierarchy",
    "Plan",
    "Ranking",
    "Sensitivity",
    "changepoints",
    "compare",
    "empirical_bayes",
    "hierarchical",
    "plan",
    "rank",
    "sensitivity",
    "traffic_shares",
]
