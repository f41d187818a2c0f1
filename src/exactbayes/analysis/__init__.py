"""The jobs that stand on a posterior."""

from exactbayes.analysis.comparison import Comparison, compare
from exactbayes.analysis.design import Design, Plan, plan
from exactbayes.analysis.sensitivity import Sensitivity, sensitivity
from exactbayes.analysis.traffic import traffic_shares

__all__ = [
    "Comparison",
    "Design",
    "Plan",
    "Sensitivity",
    "compare",
    "plan",
    "sensitivity",
    "traffic_shares",
]
