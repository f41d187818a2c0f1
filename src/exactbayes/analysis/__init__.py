"""The jobs that stand on a posterior."""

from exactbayes.analysis.changes import ChangeMonitor, Changepoints, changepoints
from exactbayes.analysis.comparison import Comparison, compare
from exactbayes.analysis.design import Design, Plan, plan
from exactbayes.analysis.sensitivity import Sensitivity, sensitivity
from exactbayes.analysis.traffic import traffic_shares

__all__ = [
    "ChangeMonitor",
    "Changepoints",
    "Comparison",
    "Design",
    "Plan",
    "Sensitivity",
    "changepoints",
    "compare",
    "plan",
    "sensitivity",
    "traffic_shares",
]
