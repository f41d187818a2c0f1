"""Many groups: learn their prior from their data, shrink them and rank them."""

from exactbayes.analysis.pooling.empirical import EmpiricalBayes, empirical_bayes
from exactbayes.analysis.pooling.hierarchy import Hierarchy, hierarchical
from exactbayes.analysis.pooling.ranking import Ranking, rank

__all__ = ["EmpiricalBayes", "Hierarchy", "Ranking", "empirical_bayes", "hierarchical", "rank"]
