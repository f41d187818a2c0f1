"""Many groups: learn their prior from their data, shrink them and rank them.

A `pool` of groups and a `population` of priors, one of the `families`, are all that `empirical` Bayes needs.
The `hierarchy` integrates a `landscape` over the mean in `rows`, then over the `spreads`; it turns that into weighted
priors, its `nodes`, which give the groups' `marginals`. A `ranking` takes its expected `ranks` from a `field`.
"""

from exactbayes.analysis.pooling.empirical import EmpiricalBayes, empirical_bayes
from exactbayes.analysis.pooling.hierarchy import Hierarchy, hierarchical
from exactbayes.analysis.pooling.ranking import Ranking, rank

__all__ = ["EmpiricalBayes", "Hierarchy", "Ranking", "empirical_bayes", "hierarchical", "rank"]
