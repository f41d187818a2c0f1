"""Planning a study: how much data it needs, and how often its rule errs."""

from exactbayes.analysis.design.design import Design
from exactbayes.analysis.design.planning import plan
from exactbayes.analysis.design.results import Boundaries, Outcomes, Plan, WidthPlan

__all__ = ["Boundaries", "Design", "Outcomes", "Plan", "WidthPlan", "plan"]
